"""The addresses that a claim gives, and whether the request holds them."""

import regex

from upheld.core.analysis.grounding import Grounding
from upheld.core.text.markup import LINK

ADDRESS = regex.compile(
    r"(?i)\b(?:https?://|www\.)[^\s<>()\[\]\"`*]{1,2000}(?<![.,;:!?'])"
    r"|(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"
)
_DECORATION = regex.compile(r"(?i)^(?:mailto:|tel:|https?://)?(?:www\.)?|/$")


def links_of(grounding: Grounding) -> list[str]:
    """Whatever a reader could follow or copy. In code, an address is one of its parts."""
    statement = grounding.statement
    if statement.is_code:
        return []
    targets = [link[2] for link in LINK.finditer(statement.range.of(grounding.request.answer))]
    return list(dict.fromkeys([*ADDRESS.findall(statement.text), *targets]))


def is_given(grounding: Grounding, link: str) -> bool:
    """Only whole: the start of an address leads somewhere else."""
    bare = _DECORATION.sub("", link)
    # A site's bare name is given by any page on it.
    longer = r"/[\w?#]|[?#]\w|" if "/" in bare else ""
    whole = regex.compile(rf"(?i)(?<![\w-]|\w\.(?<!www\.)){regex.escape(bare)}(?!{longer}[\w-]|\.\w)")
    request = grounding.request
    texts = [text for source in request.index.sources for text in (source.text, source.url or "", source.id)]
    return any(map(whole.search, [*texts, request.question.text]))
