"""One HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files

from upheld.api.export import document as doc

_STYLE = files(__package__).joinpath("document.css").read_text("utf-8")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


def write(document: doc.Document) -> bytes:
    notes = "".join(
        f'<p id="note-{number}"><sup>{escape(note.label or str(number))}</sup> {escape(note.text)}</p>\n'
        for number, note in enumerate(document.footnotes, 1)
    )
    footer = f'<footer aria-label="Footnotes">\n{notes}</footer>\n' if notes else ""
    return (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title)}</title>\n<style>\n{_STYLE}</style>\n</head>\n"
        f"<body>\n<main>\n{_blocks(document.blocks)}</main>\n{footer}</body>\n</html>\n"
    ).encode()


def _blocks(blocks: Iterable[doc.Block]) -> str:
    return "".join(f"{_block(block)}\n" for block in blocks)


def _block(block: doc.Block) -> str:
    match block:
        case doc.Heading(level, content):
            return f'<h{level} dir="auto">{_text(content)}</h{level}>'
        case doc.Paragraph(content):
            return f'<p dir="auto">{_text(content)}</p>'
        case doc.CodeBlock(text):
            return f"<pre><code>{escape(text)}</code></pre>"
        case doc.Quote(blocks):
            return f"<blockquote>{_blocks(blocks)}</blockquote>"
        case doc.ItemList(items):
            tag = "ol" if items[0].number else "ul"
            return f"<{tag}>{''.join(map(_item, items))}</{tag}>"
        case doc.Table(header, rows):
            body = "".join(_row("td", row) for row in rows)
            return f"<table><thead>{_row('th', header)}</thead><tbody>{body}</tbody></table>"
        case doc.Divider():
            return "<hr>"


def _item(item: doc.Item) -> str:
    value = f' value="{item.number}"' if item.number else ""
    return f"<li{value}>{_blocks(item.blocks)}</li>"


def _row(tag: str, cells: Iterable[doc.Inlines]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>\n"


def _text(content: doc.Inlines) -> str:
    # Without a comma, footnotes 1 and 2 would read as 12.
    return "".join(map(_inline, content)).replace("</sup><sup>", ",")


def _inline(inline: doc.Inline) -> str:
    match inline:
        case str(text):
            return escape(text, quote=False).replace("\n", "<br>\n")
        case doc.Styled(style, content):
            return f"<{style}>{_text(content)}</{style}>"
        case doc.CodeSpan(text):
            return f"<code>{escape(text)}</code>"
        case doc.NoteMark(number, label):
            return f'<sup><a href="#note-{number}" role="doc-noteref">{escape(label or str(number))}</a></sup>'
        case doc.Flag(text, tone):
            return f'<span class="flag {tone}">{escape(text)}</span>'
