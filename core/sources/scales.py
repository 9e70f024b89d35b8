"""Scales such as "in thousands" and "£m", which a document states once for many figures."""

import regex

from upheld.core.quantities import Kind, Quantity, with_header

_CURRENCY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP|RMB|CNY|JPY|CHF|AUD|CAD|INR|SEK))"
_SCALE = regex.compile(
    r"(?i)(?:\bin |\()(?:\S{0,3}[$€£¥₹] ?|[A-Z]{3} )?(?P<word>thousand|million|billion)s?\b"
    rf"(?! of (?!(?:\w+ )?(?:dollars|euros|pounds|shares)|U\.?S\b|{_CURRENCY}))"
    rf"|(?:{_CURRENCY} ?['’‘]?|(?<!\w)['’‘]|\(|\bin )(?P<word>000)['’]?s?(?![\w,.])"
    rf"|{_CURRENCY} ?['’]?(?P<word>thousand|million|billion|k|mn?|mm|bn?)s?\b(?! ?\d)"
)
_WORDS = {"0": "thousands", "t": "thousands", "k": "thousands", "m": "millions", "b": "billions"}
_NAMED_CURRENCY = regex.compile(rf"{_CURRENCY}|(?i:\b(?:dollars|euros)\b)")
_NEVER_SCALED = regex.compile(
    r"(?i)\bper[ -](?:\w+ ){0,3}(?:share|unit|ADS)\b|\bEPS\b|%|\bpercent|\b(?:exercise|share) price|\bcents\b|\bpence\b"
)
_COUNTS_SHARES = regex.compile(r"(?i)\bshares\b")
_MAY_BE_UNSCALED = regex.compile(
    r"(?i)\b(?:number|shares|units|employees|headcount|ratio|rate|price|average|days|life)\b"
)


def stated_scale(text: str) -> str:
    """The scale that the text states, as a header would word it: "$ in thousands". Empty if it states none."""
    scale = _SCALE.search(text)
    if not scale:
        return ""
    currency = _NAMED_CURRENCY.search(text, max(0, scale.start() - 12), scale.end() + 20)
    return f"{currency[0] if currency else ''} in {_WORDS[scale['word'][0].lower()]}".strip()


def with_scale(quantity: Quantity, scale: str, is_certain: bool, label: str) -> Quantity:
    """A table's figure under the table's scale. `label` names its row and column, which may exempt it."""
    if not scale or quantity.kind not in (Kind.NUMBER, Kind.MONEY) or quantity.step > 1:
        return quantity
    if _NEVER_SCALED.search(label) and not _COUNTS_SHARES.search(label):
        return quantity
    may_be_unscaled = bool(_MAY_BE_UNSCALED.search(label))
    if is_certain and not may_be_unscaled:
        return with_header(quantity, scale)
    without_currency = scale[scale.rindex("in ") :]
    scaled = with_header(quantity._replace(alternative=None), without_currency if may_be_unscaled else scale)
    return quantity._replace(alternative=scaled)
