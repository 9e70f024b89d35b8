"""What a claim says has been done, beside what the tools' results show."""

from dataclasses import dataclass

from upheld.core.analysis.grounding import Grounding
from upheld.core.language import LEXICON
from upheld.core.sources.passage import Passage, ToolCall
from upheld.core.text.words import is_negation, read_terms

_ONLY_ASKS = LEXICON.pattern("only_asks")
_DONE = LEXICON.pattern("done")


@dataclass(frozen=True)
class Action:
    words: str
    calls: tuple[ToolCall, ...]
    """Every call in the sources, those whose names fit the claim best first."""
    failure: Passage | None
    """A result of the tool that would have done it, where no call of that tool took effect."""


def read_action(grounding: Grounding) -> Action | None:
    statement = grounding.statement
    done = _DONE.search(statement.text)
    if not done or any(map(is_negation, statement.words)) or statement.text.endswith("?"):
        return None
    results = grounding.request.index.tool_results
    ranked = sorted(results, key=lambda call: -len(_name_terms(call) & statement.terms.keys()))
    verb = read_terms(done["verb"]).keys()
    named = [call for call in ranked if verb & _name_terms(call)]
    # "I've submitted it for approval" reports the wait, and not the deed.
    is_finished = not _ONLY_ASKS.search(statement.text)
    has_failed = bool(named) and all(call.failed or (call.waiting and is_finished) for call in named)
    return Action(done[0], tuple(ranked), results[named[0]] if has_failed else None)


def _name_terms(call: ToolCall) -> set[str]:
    return set(read_terms(call.name.replace("_", " ")))
