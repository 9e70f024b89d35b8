"""A numeral with its sign, currency, unit and rate, or with the noun that it counts."""

from fractions import Fraction

from upheld.core.quantities.quantity import ONE, Bound, Kind, Quantity
from upheld.core.quantities.reading.lexicon import Lexicon, Unit
from upheld.core.quantities.reading.numerals import Numeral, read_numeral
from upheld.core.quantities.reading.signs import SIGNS, with_sign
from upheld.core.quantities.reading.tokens import Hit, Tokens
from upheld.core.quantities.units import convert

LETTER_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
_SUBUNITS = {"hour": "minute", "minute": "second", "year": "month", "foot": "inch", "pound": "ounce"}
_PERCENT = Unit(Kind.PERCENT, "percent", "percent")
_KEYCAP = ("\ufe0f", "\u20e3")
_LATEST_NETWORK = 6
_NO_UNIT = Unit(Kind.NUMBER)


def read_amount(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    numeral = None if lexicon.percent_prefixes.at(tokens, index) else read_numeral(tokens, index, lexicon)
    if numeral is None:
        return _unnumbered(tokens, index, lexicon)
    prefix = lexicon.ordinal_prefixes.before(tokens, index)
    if numeral.ordinal or prefix:
        return _ordinal(
            numeral._replace(first=prefix.edge, weak=numeral.value < 3) if prefix else numeral, tokens, lexicon
        )
    amount = _with_unit(_without_repeat(numeral, tokens), tokens, lexicon)
    return amount and with_sign(_with_subunit(amount, tokens, lexicon), tokens, index, lexicon)


def unit_at(tokens: Tokens, index: int, lexicon: Lexicon) -> Hit[Unit] | None:
    """The unit or currency that starts at this token."""
    hit = lexicon.units.at(tokens, index)
    currency = lexicon.currencies.at(tokens, index)
    if currency and (hit is None or currency.edge > hit.edge):
        return Hit(Unit(Kind.MONEY, currency=currency.meaning), currency.edge)
    if hit is None:
        return None
    # Letter case tells mW from MW, and five grams from 5G.
    written = "".join(tokens.raw[index : hit.edge])
    if written in lexicon.symbols:
        return Hit(lexicon.symbols[written], hit.edge)
    return None if len(written) == 1 and written.isascii() and written != "p" else hit


def _noun_at(tokens: Tokens, index: int, lexicon: Lexicon) -> str | None:
    if tokens.words[index] in lexicon.classifiers:
        return tokens.words[index]
    index += tokens.words[index] == "+" or (tokens.words[index] == "-" and tokens.is_glued(index))
    index += tokens.words[index] in lexicon.noun_fillers and lexicon.is_content_word(tokens, index + 1)
    return tokens.words[index] if lexicon.is_content_word(tokens, index) else None


def _ordinal(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    start, end = tokens.starts[numeral.first], tokens.ends[numeral.after - 1]
    if numeral.value <= 4 and (quarter := lexicon.quarter_words.at(tokens, numeral.after)):
        return Quantity(Kind.QUARTER, start, tokens.ends[quarter.edge - 1], numeral.value, weak=True)
    if century := lexicon.century_words.at(tokens, numeral.after):
        first, last = (numeral.value - 1) * 100, numeral.value * 100 - 1
        years = Quantity(Kind.YEAR, start, tokens.ends[century.edge - 1], first, high=last, unit="century")
        return years._replace(alternative=Quantity(Kind.ORDINAL, start, years.end, numeral.value, noun="century"))
    noun = _noun_at(tokens, numeral.after, lexicon)
    # In words and with no noun it orders an argument ("Third, ..."); a third party is no third of anything.
    idiom = (
        numeral.value <= 10
        and not tokens.is_digits(numeral.first)
        and (tokens.words[numeral.after] == "," or noun in lexicon.ordinal_idioms)
    )
    return Quantity(Kind.ORDINAL, start, end, numeral.value, noun=noun, weak=numeral.weak or idiom)


def _unnumbered(tokens: Tokens, index: int, lexicon: Lexicon) -> Quantity | None:
    """Figures with no numeral: "twice", "a fortnight", "annually"."""
    start, end = tokens.starts[index], tokens.ends[index]
    if multiple := lexicon.multiples.word(tokens.words[index]):
        weak = tokens.words[index] in lexicon.weak_multiples
        return Quantity(Kind.NUMBER, start, end, Fraction(multiple), noun="times", weak=weak)
    if period := lexicon.rate_words.word(tokens.words[index]):
        return Quantity(Kind.DURATION, start, end, ONE, unit=period, dimension="duration", weak=True)
    unit = unit_at(tokens, index, lexicon)
    if not (unit and unit.meaning.kind is Kind.DURATION and index > tokens.floor):
        return None
    if tokens.words[index - 1] in lexicon.single_periods:  # "the next business day"
        return _amount(Numeral(ONE, ONE, index, unit.edge), unit.meaning, tokens)._replace(weak=True)
    if tokens.words[index - 1] not in lexicon.articles:
        return None
    is_term = tokens.words[index - 2] in lexicon.term_cues or unit.meaning.name == "fortnight"
    weak = not is_term or unit.meaning.name == "second" or lexicon.is_content_word(tokens, unit.edge)
    amount = _amount(Numeral(ONE, ONE, index - 1, unit.edge), unit.meaning, tokens)._replace(weak=weak)
    return _with_subunit(amount, tokens, lexicon)


def _without_repeat(numeral: Numeral, tokens: Tokens) -> Numeral:
    """Past the digits in "thirty (30) days"."""
    after = numeral.after
    if tokens.words[after] == "(" and tokens.words[after + 1 : after + 3] == [str(numeral.value), ")"]:
        return numeral._replace(after=after + 3, weak=False)
    return numeral


def _amount(numeral: Numeral, unit: Unit, tokens: Tokens) -> Quantity:
    value, step = numeral.value, numeral.step
    if unit.factor is not ONE:
        value, step = value * unit.factor, step * unit.factor
    start, end = tokens.starts[numeral.first], tokens.ends[numeral.after - 1]
    amount = Quantity(unit.kind, start, end, value, step, None, "", unit.name, unit.dimension, unit.currency)
    return amount._replace(alternative=amount._replace(value=numeral.other * unit.factor)) if numeral.other else amount


def _with_unit(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Quantity | None:
    if percent := lexicon.percent_prefixes.before(tokens, numeral.first):
        return _amount(numeral._replace(first=percent.edge), _PERCENT, tokens)
    is_signed = tokens.words[numeral.first - 1] in SIGNS and tokens.is_glued(numeral.first - 1)
    if sign := lexicon.currency_signs.before(tokens, numeral.first - is_signed):
        return _money(numeral._replace(first=sign.edge), sign.meaning, tokens, lexicon)
    numeral = _letter_scaled(numeral, tokens, lexicon, is_money=False)
    after, bound = numeral.after, Bound.EXACT
    if inside := lexicon.bounds_inside.at(tokens, after) or _bound_before_unit(tokens, after, lexicon):
        bound, after = inside
        numeral = _scale_after_bound(numeral._replace(after=after), tokens, lexicon)
    unit = _unit_after(numeral, tokens, lexicon)
    amount = _measured(numeral, unit, tokens, lexicon) if unit else _counted(numeral, tokens, lexicon)
    return amount.updated(bound=bound) if amount and inside else amount


def _bound_before_unit(tokens: Tokens, index: int, lexicon: Lexicon) -> Hit[Bound] | None:
    """The bound in "5+ years" and "five or more days"."""
    bound = lexicon.bounds_after.at(tokens, index)
    return bound if bound and not tokens.is_digits(bound.edge) and tokens.is_word(bound.edge) else None


def _scale_after_bound(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Numeral:
    scale = lexicon.scales.at(tokens, numeral.after)
    return numeral.times(*scale) if scale else numeral


def _letter_scaled(numeral: Numeral, tokens: Tokens, lexicon: Lexicon, *, is_money: bool) -> Numeral:
    after = numeral.after
    scale = LETTER_SCALES.get(tokens.words[after])
    if scale is None:
        return numeral
    is_money = is_money or lexicon.currencies.at(tokens, after + 1) is not None
    is_glued = tokens.is_glued(after)
    if (is_money and (is_glued or tokens.words[after + 1] != "-")) or (is_glued and tokens.raw[after] in "kKMB"):
        return numeral.times(scale, after + 1)
    return numeral


def _money(numeral: Numeral, currency: str, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    numeral = _letter_scaled(numeral, tokens, lexicon, is_money=True)
    repeated = lexicon.currencies.at(tokens, numeral.after)
    if repeated and tokens.is_word(numeral.after) and not tokens.is_digits(repeated.edge):  # "$40 CAD"
        numeral = numeral._replace(after=repeated.edge)
        currency = repeated.meaning if len(repeated.meaning) == 3 else currency
    return _amount(numeral, Unit(Kind.MONEY, currency=currency), tokens)


def _unit_after(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Hit[Unit] | None:
    at = numeral.after
    if tokens.words[at] in ("-", "‑") and tokens.is_glued(at):
        at += 1
    elif numeral.share or numeral.value < 1:  # "half an hour", "three quarters of a mile"
        linked = at + (tokens.words[at] in lexicon.prepositions)
        at = linked + 1 if tokens.words[linked] in lexicon.articles else at
    elif numeral.step > 1:  # "2 millones de euros"
        at = lexicon.scale_links.skip(tokens, at)
    unit = unit_at(tokens, at, lexicon)
    if unit is None:
        return _described_days(numeral, tokens, lexicon)
    word, following = tokens.words[at], tokens.words[unit.edge]
    if unit.meaning.kind is Kind.MONEY and tokens.is_digits(unit.edge) and not tokens.is_glued(at):
        return None if tokens.is_glued(unit.edge) or word.isalpha() else unit  # the sign of the next figure
    if unit.edge == at + 1 and not tokens.is_glued(at) and word.isascii() and word.isalpha():
        opens_name = len(word) == 1 and _opens_name(tokens, at)
        if opens_name or word == "p" or (word in lexicon.function_words and following not in (")", "(", "x", "×")):
            return None
    return None if word == "p" and numeral.value >= 100 else unit


def _opens_name(tokens: Tokens, index: int) -> bool:
    """Whether a lone letter starts a name, as in "11 W Main St", "3 t-shirts" and "18 C.F.R."."""
    mark = tokens.words[index + 1]
    if mark in ("-", "&", "'", "’", "."):
        return tokens.is_glued(index + 1) and tokens.is_glued(index + 2) and tokens.is_word(index + 2)
    return tokens.raw[index].isupper() and tokens.raw[index + 1].istitle()


def _described_days(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Hit[Unit] | None:
    """The unit in "25 paid vacation days"."""
    if numeral.weak or numeral.value >= 1000 or lexicon.is_number_word(tokens.words[numeral.after]):
        return None
    for at in range(numeral.after, numeral.after + 3):
        if not lexicon.is_content_word(tokens, at) or lexicon.is_plural(tokens.words[at]):
            return None
        unit = lexicon.units.at(tokens, at + 1)
        if unit and unit.meaning.kind is Kind.DURATION and len(tokens.words[unit.edge - 1]) > 3:
            return unit if lexicon.is_plural(tokens.words[unit.edge - 1]) or at == numeral.after else None
    return None


def _measured(numeral: Numeral, unit: Hit[Unit], tokens: Tokens, lexicon: Lexicon) -> Quantity:
    whole = numeral._replace(after=unit.edge)
    amount = _amount(whole, unit.meaning, tokens)
    word = tokens.words[unit.edge - 1]
    if currency := lexicon.unit_currencies.word(word):
        return amount._replace(alternative=_amount(whole, Unit(Kind.MONEY, currency=currency), tokens))
    if word == "m" and unit.edge == numeral.after + 1 and tokens.is_glued(numeral.after):
        millions = _amount(numeral.times(LETTER_SCALES["m"], unit.edge), _NO_UNIT, tokens)
        return amount._replace(alternative=millions._replace(noun=_noun_at(tokens, unit.edge, lexicon)))
    if word == "s" and _follows_bound(numeral, tokens, lexicon):  # "under 5s" are also children
        return amount._replace(alternative=amount._replace(unit="year"))
    if numeral.weak and lexicon.scales.word(tokens.words[numeral.first]):  # "several million dollars"
        return amount._replace(weak=True)
    # "One day" may mean some day, and 一天 likewise.
    if numeral.weak and numeral.value == 1 and (unit.meaning.name in ("day", "degree") or lexicon.language == "zh"):
        return amount._replace(weak=tokens.words[numeral.first - 1] not in lexicon.term_cues)
    return amount


def _follows_bound(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> bool:
    return lexicon.bounds_before.before(tokens, numeral.first - (tokens.words[numeral.first - 1] == "-")) is not None


def _counted(numeral: Numeral, tokens: Tokens, lexicon: Lexicon) -> Quantity | None:
    after = numeral.after
    if numeral.share:
        percent = numeral._replace(value=numeral.value * 100, step=ONE)
        return _amount(percent, _PERCENT, tokens)._replace(weak=numeral.weak)
    noun = _noun_at(tokens, after, lexicon)
    if tokens.words[after] in _KEYCAP:  # a list's number, as an emoji
        return None
    if tokens.is_glued(after) and tokens.is_word(after) and tokens.is_digits(after - 1):
        if tokens.raw[after] == "G" and (numeral.value > _LATEST_NETWORK or numeral.step < 1):  # as `df` prints it
            return _amount(numeral._replace(after=after + 1), lexicon.symbols["GB"], tokens)
        if noun != "x":
            return None  # a name such as 5G or 3D
        numeral, noun = numeral._replace(after=after + 1), None if tokens.is_digits(after + 1) else "times"
    # The 5 in "4.5 out of 5" is the usual scale of ratings, which sources seldom state.
    is_top_rating = numeral.value == 5 and lexicon.out_of.at(tokens, max(numeral.first - 2, 0)) is not None
    weak = numeral.weak or is_top_rating or (numeral.value == 5 and tokens.words[numeral.first - 1] == "/")
    return _amount(numeral, _NO_UNIT, tokens).updated(noun=noun, weak=weak)


def _with_cents(amount: Quantity, at: int, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    """Speech gives a price as "twelve euros fifty"."""
    is_spoken = amount.kind is Kind.MONEY and amount.step == 1 and tokens.is_word(at - 1) and tokens.is_word(at)
    cents = read_numeral(tokens, at, lexicon) if is_spoken else None
    if not (cents and 10 <= cents.value < 100) or cents.ordinal or lexicon.is_plural(tokens.words[cents.after]):
        return amount
    value, end = amount.value + cents.value / 100, tokens.ends[cents.after - 1]
    return amount._replace(value=value, step=Fraction(1, 100), end=end)


def _with_subunit(amount: Quantity, tokens: Tokens, lexicon: Lexicon) -> Quantity:
    """Joins "1 hour 30 minutes", "5 ft 10 in" and "an hour and a half"."""
    at = tokens.at(amount.end)
    if amount.unit is None:
        return _with_cents(amount, at, tokens, lexicon)
    if half := lexicon.and_a_half.at(tokens, at):
        value = amount.value + Fraction(1, 2)
        return amount._replace(value=value, step=Fraction(1, 10), end=tokens.ends[half.edge - 1], weak=False)
    subunit = _SUBUNITS.get(amount.unit)
    if subunit is None:
        return amount
    is_joined = tokens.words[at] in lexicon.number_joiners or (tokens.words[at] == "," and amount.unit == "hour")
    part = read_numeral(tokens, at + is_joined, lexicon)
    unit = part and unit_at(tokens, part.after, lexicon)
    size = part and unit and unit.meaning.name == subunit and convert(ONE, amount.unit, subunit)
    if not (part and unit and size and part.value < size):
        return amount
    value, end = amount.value * size + part.value, tokens.ends[unit.edge - 1]
    return amount._replace(value=value, step=part.step, unit=subunit, end=end, alternative=None)
