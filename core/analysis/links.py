"""The addresses that a claim gives, and whether the request holds them."""

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.text.markup import LINK

ADDRESS = regex.compile(
    r"(?i)\b(?:https?://|www\.)[^\s<>()\[\]\"`*]{1,2000}(?<![.,;:!?'])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
)
_DECORATION = regex.compile(r"(?i)^(?:mailto:|tel:|https?://)?(?:www\.)?|/$")
_LONGER = r"/[\w?#]|[?#]\w|"
_MOST_CUTS = 3


def links_of(grounding: Grounding) -> list[str]:
    """Whatever a reader could follow or copy. In code, an address is one of its parts."""
    statement = grounding.statement
    if statement.is_code:
        return []
    targets = [link[2] for link in LINK.finditer(statement.range.of(grounding.request.answer))]
    return list(dict.fromkeys([*ADDRESS.findall(statement.text), *targets]))


def is_given(grounding: Grounding, link: str) -> bool:
    """Only whole, since the start of an address leads somewhere else; or as a base address and a path, each whole."""
    request = grounding.request
    texts = [text for source in request.index.sources for text in (source.text, source.url or "", source.id)]

    def is_held(part: str, ending: str) -> bool:
        whole = regex.compile(rf"(?i)(?<![\w-]|\w\.(?<!www\.)){regex.escape(part)}(?!{ending}[\w-]|\.\w)")
        return any(map(whole.search, [*texts, request.question.text]))

    bare = _DECORATION.sub("", link)
    if "/" not in bare:
        return is_held(bare, "")  # a site's name is given by any page on it
    cuts = [at for at, character in enumerate(bare) if character == "/" and at][:_MOST_CUTS]
    return is_held(bare, _LONGER) or any(is_held(bare[:at], _LONGER) and is_held(bare[at:], _LONGER) for at in cuts)
