"""A claim that gives both ends of a change and its size can be checked against itself."""

from typing import NamedTuple

import regex

from upheld.core.analysis.figures.equations import equation_for
from upheld.core.analysis.figures.labels import NEW, OLD, family, is_period
from upheld.core.analysis.figures.steps import Step, Working
from upheld.core.quantities import Kind, Quantity
from upheld.core.quantities.scales import magnitude, scale_of
from upheld.core.quantities.targets import Target

_TURN = regex.compile(r";|\b(?:but|yet|while|whereas|although|though)\b")
_BESIDE = regex.compile(r"[,( ]+(?:or |which is |that is )?")


class Miscalculation(NamedTuple):
    formula: str
    result: str
    """Written as the claim writes its own figure."""


class _Span(NamedTuple):
    """What a rounded figure may stand for."""

    low: float
    high: float


def miscalculation(step: Step, working: Working) -> Miscalculation | None:
    """What the claim's own figures give for its change, if that is not what it says."""
    claimed, claim = working.claimed, step.claim
    if equation := equation_for(step, working):
        return None if equation.holds else Miscalculation(equation.formula, reworded(claimed, abs(equation.value)))
    amounts = [one for one in step.workings if _is_plain(one) and one.claimed.kind is not Kind.PERCENT]
    changes = [one for one in amounts if claim.is_change(one.claimed)]
    levels = [one for one in amounts if one not in changes]
    percents = [one for one in step.workings if one.claimed.kind is Kind.PERCENT]
    if len(changes) > 1 or not _is_plain(working) or not all(one.is_established for one in levels):
        return None
    if len({(family(one.claimed), one.claimed.unit, one.claimed.rates) for one in amounts}) != 1:
        return None
    places = [one.claimed.start for one in (*amounts, working)]
    if _TURN.search(claim.statement.text, min(places), max(places)):  # what follows has a subject of its own
        return None
    ends = _ends(step, levels)
    if changes == [working]:
        return _difference(claimed, *ends) if ends else None
    is_beside = any(_BESIDE.fullmatch(claim.statement.text, one.claimed.end, claimed.start) for one in changes)
    if percents != [working] or claimed.unit != "percent" or not (is_beside or claim.is_change(claimed)):
        return None
    if ends:
        return _percentage(claimed, _gap(*ends), _span(ends[0]), f"change from {ends[0].text} to {ends[1].text}")
    is_complete = is_beside and len(levels) == 1 and claimed.effect and changes[0].is_established
    return _from_one_end(step, claimed, changes[0].claimed, levels[0].claimed) if is_complete else None


def _is_plain(working: Working) -> bool:
    one = working.claimed
    is_amount = not (one.is_temporal or one.is_range or one.weak or one.code or one.bound.direction or working.is_count)
    return is_amount and one.kind is not Kind.ORDINAL and 0 < magnitude(one) < 1e30


def _ends(step: Step, levels: list[Working]) -> tuple[Quantity, Quantity] | None:
    """The old and the new figure: by "from" and "to", or by their years."""
    if len(levels) != 2:
        return None
    first, second = (one.claimed for one in levels)
    labels = [step.claim.label(first), step.claim.label(second)]
    if (OLD in labels[0] and NEW in labels[1]) or (OLD in labels[1] and OLD not in labels[0]):
        return (first, second) if OLD in labels[0] else (second, first)
    years = [
        sorted(key for key, weight in label.items() if key.startswith("#year") and weight >= 1) for label in labels
    ]
    words = [{key for key, weight in label.items() if not is_period(key) and weight >= 1} for label in labels]
    is_one_thing = words[0] <= words[1] or words[1] <= words[0]
    if is_one_thing and len(years[0]) == len(years[1]) == 1 and years[0] != years[1]:
        return (first, second) if years[0] < years[1] else (second, first)
    return None


def _span(figure: Quantity) -> _Span:
    """A figure that ends in zeros may be rounded to them."""
    size, step = magnitude(figure), float(figure.step)
    while size >= 100 * step and size % (10 * step) == 0:
        step *= 10
    return _Span(size - step / 2, size + step / 2)


def _gap(old: Quantity, new: Quantity) -> _Span:
    before, after = sorted((_span(old), _span(new)))
    return _Span(max(after.low - before.high, 0), after.high - before.low)


def _difference(claimed: Quantity, old: Quantity, new: Quantity) -> Miscalculation | None:
    """Words may make either end a loss, so their sum is a possible swing too."""
    gap, swing = _gap(old, new), _Span(_span(old).low + _span(new).low, _span(old).high + _span(new).high)
    scales = {1, scale_of(old), 1 / scale_of(claimed) if scale_of(old) == 1 else 1}
    if any(_overlaps(claimed, span, scale) for span in (gap, swing) for scale in scales):
        return None
    large, small = sorted((old, new), key=magnitude, reverse=True)
    return Miscalculation(f"{large.text} − {small.text}", reworded(claimed, magnitude(large) - magnitude(small)))


def _from_one_end(step: Step, claimed: Quantity, change: Quantity, level: Quantity) -> Miscalculation | None:
    """ "Fell $5, or 10%, to $45" starts from $50."""
    gap, base = _span(change), _span(level)
    if OLD in step.claim.label(level):
        return _percentage(claimed, gap, base, f"{change.text} ÷ {level.text}")
    ends = sorted(one - claimed.effect * other for one in base for other in gap)
    if ends[0] <= 0 or not step.claim.statement.text.endswith((" to ", ": "), 0, level.start):
        return None
    formula = f"{change.text} ÷ ({level.text} {'−' if claimed.effect > 0 else '+'} {change.text})"
    return _percentage(claimed, gap, _Span(ends[0], ends[-1]), formula)


def _percentage(claimed: Quantity, gap: _Span, base: _Span, formula: str) -> Miscalculation | None:
    if _overlaps(claimed, _Span(100 * gap.low / base.high, 100 * gap.high / base.low), 1):
        return None
    return Miscalculation(formula, reworded(claimed, 100 * sum(gap) / sum(base)))


def _overlaps(claimed: Quantity, span: _Span, scale: float) -> bool:
    target = Target(claimed, tolerance=1, scale=scale)
    return target.low <= span.high and span.low <= target.high


def reworded(claimed: Quantity, value: float) -> str:
    digits = regex.search(r"\d[\d,]*(?:\.(\d+))?", claimed.text)
    if digits is None:
        return f"{value:,.4g}" + "%" * (claimed.kind is Kind.PERCENT)
    written = f"{value / scale_of(claimed):,.{len(digits[1] or '')}f}"
    return claimed.text[: digits.start()] + written + claimed.text[digits.end() :]
