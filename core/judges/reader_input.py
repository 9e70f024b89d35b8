"""The premise and hypothesis that the local readers see. Training builds its pairs with the same code.

A reader is poor at arithmetic and at noticing what is absent, so the premise shows what code has worked out:
figures that code found equal are written the claim's way, qualifiers that the answer seems to lack stand in «», and
notes follow in brackets. Any change here needs a refit: see training/README.md.
"""

from collections.abc import Mapping
from typing import NamedTuple

import regex

from upheld.core.analysis.analysis import Analysis
from upheld.core.analysis.figures.tracing import Trace, digits_of, passages_beyond
from upheld.core.analysis.grounding import Grounding
from upheld.core.analysis.premise import focused_text, write_premise
from upheld.core.claims.grammar import subject_of
from upheld.core.quantities import Agreement, Quantity, compare
from upheld.core.sources.passage import Passage
from upheld.core.text.quotes import occurrences
from upheld.core.text.words import read_terms

_LONGEST_TITLE_CHARS = 120
_MOST_NOTES = 4
_MOST_BEYOND = 3
_MID_BEFORE = regex.compile(r"(?r)[\p{Latin}\d]|\d[.,:]")
_MID_AFTER = regex.compile(r"[\p{Latin}\d]|[.,:]\d")
_NUMBER = regex.compile(r"\d[\d,.]*\d|\d")
_ABOUT_THE_ASKER = regex.compile(
    r"(?i)\byou['’](?:re|ve)|\byou (?:are|were)\b|\b(?:since|as|because|so) your?\b|\bin your case"
)
_FORM_SIGNS = {"heading": "# ", "code": "Code: "}


class Pair(NamedTuple):
    premise: str
    hypothesis: str
    """It ends with the statement's own text."""


def reader_input(analysis: Analysis) -> Pair:
    return Pair(_premise(analysis), _hypothesis(analysis))


def shown_passages(analysis: Analysis) -> list[Passage]:
    """The best match's source comes first, and each source reads in its own order."""
    evidence = analysis.grounding.evidence
    rivals = [trace.rival.passage for trace in analysis.traces if trace.rival]
    beyond = [*passages_beyond(analysis.traces, evidence.passages)[:_MOST_BEYOND], *rivals[:1]]
    beyond += [one.passage for one in analysis.dropped_qualifiers if one.origin == "nearby"]
    passages = {*evidence.passages, *beyond, *(above for one in beyond for above in one.above[-1:])}
    sources = list(dict.fromkeys(pick.source for pick in evidence.picks))
    rank = {source: at for at, source in enumerate(sources)}
    return sorted(
        passages, key=lambda one: (rank.get(one.source, len(rank)), one.source, one.range, one.label, one.text)
    )


def _premise(analysis: Analysis) -> str:
    premise = write_premise(shown_passages(analysis), _titles(analysis), lambda one: _annotated(analysis, one))
    notes = _notes(analysis, premise)
    return f"{premise} ({'; '.join(notes)})" if notes else premise or "(no sources)"


def _notes(analysis: Analysis, premise: str) -> list[str]:
    worked_out = [trace.note for trace in analysis.traces if trace.note and _needs_a_note(trace, premise)]
    # One sum, turned round for each of its figures, is told once.
    notes = list({frozenset(_NUMBER.findall(note)) or note: note for note in worked_out}.values())
    notes += [
        f"{trace.rival.quantity.text} may fit, not {trace.claimed.text}" for trace in analysis.traces if trace.rival
    ]
    if analysis.code and analysis.code.unknown:
        notes.append(f"not in the sources: {', '.join(analysis.code.unknown[:_MOST_NOTES])}")
    elif analysis.code and analysis.code.copy:
        notes.append("the code is a copy")
    if analysis.action and analysis.action.calls:
        notes.append(
            f"tools run: {', '.join(call.name for call in analysis.action.calls[:_MOST_NOTES])}".replace("_", " ")
        )
    return list(dict.fromkeys(notes))[:_MOST_NOTES]


def _needs_a_note(trace: Trace, premise: str) -> bool:
    """It was worked out, or equals a figure that could not be reworded where it stands, such as "yesterday"."""
    is_unseen = not (trace.is_wording or trace.rival) and trace.claimed.text not in premise
    return bool(trace.derivation or trace.remark or is_unseen)


def _hypothesis(analysis: Analysis) -> str:
    """What is given, and not to be judged, comes first in brackets."""
    statement = analysis.grounding.statement
    given = " ".join(filter(None, [_situation(analysis), _said_elsewhere(analysis), statement.background]))
    text = _FORM_SIGNS.get(statement.form, "") + statement.text
    return " ".join(filter(None, [given and f"({given})", statement.context, text]))


def _situation(analysis: Analysis) -> str:
    """What the asker says of their own case, where the claim draws on it or it may meet a condition."""
    grounding = analysis.grounding
    statement, situation = grounding.statement, grounding.request.question.situation
    unheld = statement.all_terms.keys() - grounding.evidence.terms
    is_drawn_on = not unheld.isdisjoint(read_terms(situation)) or any(trace.given for trace in analysis.traces)
    meets_condition = any(one.kept_by in (None, "question") and one.type != "hedge" for one in analysis.qualifiers)
    is_answering = statement.form == "reply" or statement.background.endswith("?")
    is_wanted = is_drawn_on or meets_condition or is_answering or _ABOUT_THE_ASKER.search(statement.text)
    is_told = situation.lower() in f"{statement.background} {statement.context}".lower()
    return f"{situation}." if is_wanted and not is_told else ""


def _said_elsewhere(analysis: Analysis) -> str:
    """A reader sees one sentence, and would miss a condition that another one states."""
    kept = next((one for one in analysis.qualifiers if one.kept_by == "answer" and not one.passage.cells), None)
    return f"Also said: {kept.text[:_LONGEST_TITLE_CHARS].rstrip('.')}." if kept else ""


def _titles(analysis: Analysis) -> dict[int, str]:
    """Only titles that name something in the claim which the passages do not, or a scope that the answer lacks."""
    grounding = analysis.grounding
    index, unheld = grounding.request.index, grounding.statement.all_terms.keys() - grounding.evidence.terms
    scopes = {one.passage.source: f"«{one.text}»" for one in analysis.dropped_qualifiers if one.origin == "title"}
    return scopes | {
        source: (index.sources[source].title or "")[:_LONGEST_TITLE_CHARS]
        for source in {pick.source for pick in grounding.evidence.needed}
        if source not in scopes and not unheld.isdisjoint(index.title_terms[source])
    }


def _annotated(analysis: Analysis, passage: Passage) -> str:
    matches = [
        (trace.claimed, match) for trace in analysis.traces for match in trace.matches if match.passage is passage
    ]
    lacking = (one for one in analysis.dropped_qualifiers if one.passage is passage)
    dropped = [one.text for one in lacking if one.origin == "cell" or not passage.cells]
    cells = [match.cell for _, match in matches if match.cell]
    cells += [cell for cell in passage.cells if any(qualifier in cell.value for qualifier in dropped)]
    text = focused_text(passage, analysis.grounding.statement.all_terms, cells)
    # Guillemets in a source must not pass for ours.
    text = text.replace("«", '"').replace("»", '"')
    text = _with_links(analysis.grounding, passage, text)
    text = _replace(text, {qualifier: f"«{qualifier}»" for qualifier in dropped})
    restated = {match.quantity.text: _restated(match.quantity, claimed) for claimed, match in matches}
    return _replace(text, restated)


def _with_links(grounding: Grounding, passage: Passage, text: str) -> str:
    """Spells out a second hop: "made at the Greyfen plant" gains ", which is in Ambrecht" from another passage."""
    for other in grounding.evidence.needed if passage in grounding.evidence.needed else ():
        subject = subject_of(other.text) if other is not passage and not other.cells else None
        name = regex.sub(r"^The ", "", subject or "")
        if (
            subject
            and name[0].isupper()
            and text.rstrip(".").endswith(f" {name}")
            and name not in grounding.statement.text
        ):
            return f"{text.rstrip('.')}, which{other.text.removeprefix(subject)}"
    return text


def _restated(found: Quantity, claimed: Quantity) -> str:
    agreement = compare(claimed, found)
    is_plain = not (claimed.weak or found.weak) and (
        claimed.is_range == found.is_range or agreement is Agreement.IMPLIED
    )
    looks_alike = (digits_of(found) == digits_of(claimed) and not found.is_range) or claimed.text in found.text
    if not (agreement.supports and is_plain) or looks_alike or claimed.rates != found.rates:
        return found.text
    is_same = agreement is Agreement.EQUAL and (found.bound.direction, found.kind) == (
        claimed.bound.direction,
        claimed.kind,
    )
    if is_same and (found.value, found.unit) == (claimed.value, claimed.unit) and claimed.text.count(" ") > 1:
        return found.text  # "three further years" would put the claim's word into the source's mouth
    return claimed.text if is_same else f"{found.text} ({claimed.text})"


def _replace(text: str, replacements: Mapping[str, str]) -> str:
    """In one pass, and whole words and numbers only: "5" is not in "15" or "5.5"."""
    pieces, done = [], 0
    places = ((at, old) for old, new in replacements.items() if old != new for at in occurrences(text, old))
    for at, old in sorted(places, key=lambda place: (place[0], -len(place[1]))):
        if at >= done and not (_MID_BEFORE.match(text, 0, at) or _MID_AFTER.match(text, at + len(old))):
            pieces += [text[done:at], replacements[old]]
            done = at + len(old)
    return "".join([*pieces, text[done:]])
