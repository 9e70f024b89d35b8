"""The figures of a statement that need checking, with their labels and what the wording says of each."""

from dataclasses import dataclass, field
from functools import cached_property

import regex

from upheld.core.analysis.figures.labels import OLD, Label, Wording, is_period, merged
from upheld.core.claims.grammar import opens_with_pronoun, subject_of
from upheld.core.claims.statement import Statement
from upheld.core.language import LEXICON
from upheld.core.quantities import Kind, Quantity, read_quantities
from upheld.core.quantities.expressions import Sense
from upheld.core.sources.scales import stated_scale, with_scale
from upheld.core.text.ranges import Range
from upheld.core.text.words import read_terms

CODE = regex.compile(
    r"(?<![\w/.=-])(?:\p{Lu}{2,5}\d{3,}|\p{L}\w{0,40}_\d{4,}|(?=\w{0,4}\d\p{Lu})(?=\w{0,4}\p{Lu}\d)[\p{Lu}\d]{6})(?![\w/-]|\.\w)"
)
"""A flight, order or account number, such as HAT214 or gift_card_2550356."""

_CONTEXT = 0.6
LARGEST_TALLY = 12
_NEARBY_CHARS = 30
_RISE, _FALL = LEXICON.pattern("rises"), LEXICON.pattern("falls")
_PLUS, _MINUS = (regex.compile(rf"(?<=[ (]){sign}\p{{Sc}}?\d") for sign in (r"\+", "[−-]"))
_BEFORE_A_RESULT = regex.compile(
    rf"(?ir)(?<!\w){LEXICON.source('before_a_result')}"
    r"(?: \([^()]*\))?[ :]*(?!to |from )(?:\w+ )?$"
)
_BEFORE_A_CHANGE = regex.compile(rf"(?ir)\b{LEXICON.source('before_a_change')}(?: of)?:? \+?$")
_AFTER_A_RESULT = regex.compile(rf"(?i) (?:\w+ )?{LEXICON.source('after_a_result')}\b")
_WITHIN_A_RESULT = regex.compile(r"(?i) (?<!or )(?:more|fewer|extra) ")  # "two more days"
_OPERATOR_BEFORE = regex.compile(r"(?r)(?:[÷×]| [+−/*]) $")
_TOTALS, _LIMITING = LEXICON.pattern("totals"), LEXICON.pattern("limiting")
_PROFIT, _LOSS = LEXICON.pattern("profit"), LEXICON.pattern("loss")
_ANOTHER_PERIOD = LEXICON.pattern("another_period")
_ABOUT_THE_ANSWER = LEXICON.pattern("about_the_answer")
_ROUND_THE_CLOCK = regex.compile(r"\b24 ?[/x×] ?7\b")
_NAME = regex.compile(r"(?<=\w )\p{Lu}\w+")
_ROW_NUMBER = regex.compile(r"(?i)(?:#|no\.?|step|option): ")
_RANGE_JOINT = regex.compile(r" (?:to|and|through) |(?<=\d%?) ?[-–—] ?(?=\D?\d)")
_BARE_SCALE = regex.compile(r"\p{Sc} ?\p{L}+")  # "€ million", over a column
_LIST_NUMBER = regex.compile(r"\d{1,2}[.)]")


@dataclass(frozen=True, eq=False)
class ClaimedFigures:
    statement: Statement
    year_in_focus: int | None = None
    """The one year that the question, or the answer so far, is about."""
    _labels: dict[int, Label] = field(default_factory=dict)

    @cached_property
    def figures(self) -> list[Quantity]:
        """Those that may be idiom, or speak of the answer itself, are marked `weak`."""
        text = self.statement.text
        if self.statement.is_code or _LIST_NUMBER.fullmatch(text):
            return []
        codes = [
            Quantity(Kind.IDENTIFIER, *code.span(), text=code[0], dimension="name", code=code[0].lower())
            for code in CODE.finditer(text)
            if not any(one.start < code.end() and code.start() < one.end for one in self.statement.figures)
        ]
        return [self._as_meant(figure) for figure in self.statement.figures] + codes

    @cached_property
    def context_figures(self) -> list[Quantity]:
        return read_quantities(self.statement.context, self.statement.language)

    @cached_property
    def keys(self) -> set[str]:
        return self._wording.keys | self._context_keys

    @cached_property
    def speaks_of_a_total(self) -> bool:
        return bool(_TOTALS.search(self.statement.reading)) or self.statement.text.endswith(":")

    @cached_property
    def speaks_of_a_limit(self) -> bool:
        return bool(_LIMITING.search(self.statement.text))

    def label(self, figure: Quantity) -> Label:
        if figure.start not in self._labels:
            own = self._wording.label(figure)
            # What something changed from belongs to an earlier period than the heading's.
            around = {key for key in self._context_keys if not (OLD in own and is_period(key))}
            if self._is_of_the_year_in_focus(figure, own):
                around.add(f"#year {self.year_in_focus}")
            self._labels[figure.start] = merged(own, around, _CONTEXT)
        return self._labels[figure.start]

    def parts(self, figure: Quantity) -> tuple[Quantity, ...]:
        """The ends of a range, each with its own words where they can be told apart; or a date's day and year."""
        ends = figure.ends()
        joint = _RANGE_JOINT.search(self.statement.text, figure.start + 1, figure.end)
        if len(ends) < 2 or figure.is_temporal or not joint:
            return ends if figure.is_range else figure.pieces()
        places = (Range(figure.start, joint.start()), Range(joint.end(), figure.end))
        return tuple(end.updated(text=place.of(self.statement.text)) for end, place in zip(ends, places, strict=True))

    def is_tally(self, figure: Quantity) -> bool:
        """A small count, most often of what the text lists: "two things", "of the three", "Here are 3 options:"."""
        if figure.kind in (Kind.NUMBER, Kind.MONEY) and not figure.value and not figure.is_range:  # "free", "—"
            return True
        is_small = figure.kind in (Kind.NUMBER, Kind.ORDINAL) and figure.value <= LARGEST_TALLY and not figure.rates
        introduces = self.statement.form == "heading" or self.statement.text.endswith(":")
        return is_small and (not any(map(str.isdigit, figure.text)) or (introduces and bool(figure.noun)))

    def is_result(self, figure: Quantity) -> bool:
        """Whether it is worded as the result of a sum: "rose by $5", "$5 more", "together $5"."""
        text = self.statement.text
        before = _BEFORE_A_RESULT.match(text, max(figure.start - _NEARBY_CHARS, 0), figure.start)
        after = _AFTER_A_RESULT.match(text, figure.end) or _WITHIN_A_RESULT.search(figure.text)
        return bool(before or after or text.endswith("+", 0, figure.start))

    def is_operand(self, figure: Quantity) -> bool:
        """In "Sales: 9 ÷ 12 = 75%", the words name the result, and not the 12."""
        text = self.statement.text
        return bool(_OPERATOR_BEFORE.match(text, max(figure.start - 3, 0), figure.start))

    def sense(self, figure: Quantity) -> Sense | None:
        if self.is_change(figure):
            return Sense.CHANGE
        is_share = figure.kind is Kind.PERCENT and self.statement.text.startswith(" of ", figure.end)
        return Sense.SHARE if is_share else None

    def is_change(self, figure: Quantity) -> bool:
        """Whether it is worded as the size of a change: "fell by $5", "a difference of $5"."""
        return bool(_BEFORE_A_CHANGE.match(self.statement.text, max(figure.start - _NEARBY_CHARS, 0), figure.start))

    def is_called_a_profit(self, figure: Quantity) -> bool:
        text = self.statement.text
        is_level = figure.value > 0 and figure.kind in (Kind.MONEY, Kind.NUMBER) and not self.is_result(figure)
        return is_level and bool(_PROFIT.search(text, 0, figure.start)) and not _LOSS.search(self.statement.reading)

    def _is_of_the_year_in_focus(self, figure: Quantity, label: Label) -> bool:
        is_undated = not any(map(is_period, self.keys)) and not _ANOTHER_PERIOD.search(self.statement.reading)
        is_level = not (figure.is_temporal or OLD in label or self.is_change(figure))
        return self.year_in_focus is not None and is_undated and is_level

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.statement.text, self.statement.figures)

    @cached_property
    def _context_keys(self) -> set[str]:
        """A period in the sentence overrides one in its heading."""
        has_period = any(map(is_period, self._wording.keys))
        keys = Wording(self.statement.context, self.context_figures).keys
        # "It costs 140 a night" is about whatever the sentence before named.
        background = self.statement.background
        subject = subject_of(background) if opens_with_pronoun(self.statement.text) else None
        keys |= set(read_terms(" ".join([subject or "", *_NAME.findall(background)])))
        return {key for key in keys if not (has_period and is_period(key))}

    @cached_property
    def _direction(self) -> int:
        text = self.statement.text
        return bool(_RISE.search(text) or _PLUS.search(text)) - bool(_FALL.search(text) or _MINUS.search(text))

    @cached_property
    def _scale(self) -> str:
        """An answer's table may state its scale once, as a source's does."""
        return stated_scale(self.statement.reading)

    @cached_property
    def _idioms(self) -> list[tuple[int, int]]:
        patterns = (_ROUND_THE_CLOCK, _ABOUT_THE_ANSWER)
        return [found.span() for pattern in patterns for found in pattern.finditer(self.statement.text)]

    def _as_meant(self, figure: Quantity) -> Quantity:
        if _ROW_NUMBER.fullmatch(self.statement.text, 0, figure.start) or _BARE_SCALE.fullmatch(figure.text):
            return figure._replace(weak=True)
        # "The third reviewer" points at someone, as "the first" and "the second" do, and measures nothing.
        is_pointer = figure.kind is Kind.ORDINAL and figure.text.lower() == "third"
        is_clause_number = self.statement.text.startswith("(", figure.end) and figure.kind is Kind.NUMBER
        if (
            is_pointer
            or is_clause_number
            or any(start < figure.end and figure.start < end for start, end in self._idioms)
        ):
            return figure._replace(weak=True)
        if figure.kind is Kind.PERCENT:  # the direction of a change decides its base
            return figure._replace(effect=-1 if figure.value < 0 else self._direction)
        return with_scale(figure, self._scale, False, "")
