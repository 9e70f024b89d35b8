"""Text as a person sees it, once its mark-up is rendered."""

import html

import regex

INLINE_CODE = regex.compile(r"(?<!`)``?(?!`)([^`\n]{1,300})``?")
LINK = regex.compile(r"!?\[([^\[\]\n]{0,300})\]\(([^()\s]{1,2000})(?: \"[^\"\n]{0,200}\")?\)")
# Overrides reorder what is shown, and tag characters spell words that are not shown. A flag's tags name its region.
HIDDEN = regex.compile(
    r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f(*SKIP)(*FAIL)|[\u202d\u202e\U000e0000-\U000e007f]+"
)
TICKS, CROSSES = "✅✔✓☑👍", "❌✖✗✘❎🚫⛔👎"

_STRUCK_OUT = regex.compile(r"~~(?=\S)[^~\n]{1,500}~~|<(del|s|strike)>[^<\n]{1,500}</\1>")
_EMPHASIS = regex.compile(
    r"\*{2,3}|`+|~~|(?<![\w*])[*_]{1,2}(?=\w)|(?<=[\w.!?:)%])[*_]{1,2}(?![\w*])"
    r"|</?(?:b|i|u|em|strong|mark|small|code)>|[\u00ad\u200b\u2060\ufeff\ufe0f]"
)
_SIGN = regex.compile(rf"(?P<tick>[{TICKS}])|[{CROSSES}]")
# Only with its semicolon: in an address, "&copy=1" is no entity.
_ENTITY = regex.compile(r"&#?\w{2,8};")
_HYPHENATION = regex.compile(r"(?<=\p{Ll})[-\u00ad]\r?\n(?=\p{Ll})")
_BLANKS = regex.compile(r"(?:[\s\0]|<br ?/?>)+")


def plain(text: str) -> str:
    """On one line, without emphasis or struck-out words, and with links, ticks and crosses spelt out."""
    text = _HYPHENATION.sub("", text)
    standing = _STRUCK_OUT.sub("", text)
    # Where all of it is struck out, it corrects nothing, and is read as it stands.
    text = LINK.sub(r"\1 (\2)", standing if any(map(str.isalnum, standing)) else text)
    parts = INLINE_CODE.split(text)
    parts[::2] = [_ENTITY.sub(lambda entity: html.unescape(entity[0]), _EMPHASIS.sub("", one)) for one in parts[::2]]
    parts[1::2] = [code if any(map(str.isalnum, code)) else f'"{code}"' for code in parts[1::2]]
    return _BLANKS.sub(" ", _with_signs_spelt("".join(parts))).strip()


def _with_signs_spelt(text: str) -> str:
    form = " ({}) " if any(map(str.isalnum, text)) else "{} "
    return _SIGN.sub(lambda sign: form.format("yes" if sign["tick"] else "no"), text)
