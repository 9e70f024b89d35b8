"""A Word file, written as XML: python-docx has no footnotes, and each paragraph it adds costs more than the last."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.sax.saxutils import escape

from upheld.api.export import document as doc

_FIXED_PARTS = {
    "[Content_Types].xml": "content_types.xml",
    "_rels/.rels": "package_relations.xml",
    "word/_rels/document.xml.rels": "document_relations.xml",
    "word/numbering.xml": "numbering.xml",
    "word/settings.xml": "settings.xml",
    "word/styles.xml": "styles.xml",
}
_STYLES = {"strong": "<w:b/>", "em": "<w:i/>", "del": "<w:strike/>"}
_FLAG_STYLES = {"passed": "Supported", "contradicted": "Contradicted"}
# Lengths are in twentieths of a point. The page is A4 with margins of an inch.
_INDENT = 360
_TEXT_WIDTH = 9026
_PAGE = (
    '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" '
    'w:header="708" w:footer="708" w:gutter="0"/></w:sectPr>'
)
_SEPARATORS = (
    '<w:footnote w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:footnote>'
    '<w:footnote w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:footnote>'
)
_RAISED = '<w:rPr><w:rStyle w:val="FootnoteReference"/></w:rPr>'


def write(document: doc.Document) -> bytes:
    notes = "".join(_footnote(number, note) for number, note in enumerate(document.footnotes, 1))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as package:
        for name, file in _FIXED_PARTS.items():
            package.writestr(name, (files(__package__) / "word_parts" / file).read_bytes())
        body = f"<w:body>{_Body().blocks(document.blocks)}{_PAGE}</w:body>"
        package.writestr("word/document.xml", _part("document", body))
        package.writestr("word/footnotes.xml", _part("footnotes", _SEPARATORS + notes))
    return packed.getvalue()


class _Body:
    def __init__(self) -> None:
        self._notes_placed: set[int] = set()

    def blocks(self, blocks: Iterable[doc.Block], style: str = "Normal", depth: int = 0) -> str:
        return "".join(self._block(block, style, depth) for block in blocks)

    def _block(self, block: doc.Block, style: str, depth: int) -> str:
        indent = f'<w:ind w:left="{_INDENT * depth}"/>' if depth else ""
        match block:
            case doc.Heading(level, content):
                return _paragraph(f"Heading{level}", self._runs(content), indent)
            case doc.Paragraph(content):
                return _paragraph(style, self._runs(content), indent)
            case doc.CodeBlock(text):
                return _paragraph("Code", _run(text), indent)
            case doc.Quote(blocks):
                return self.blocks(blocks, "Quote", depth + 1)
            case doc.ItemList(items):
                return "".join(self._item(item, depth + 1) for item in items)
            case doc.Table(header, rows):
                return self._table(header, rows)
            case doc.Divider():
                return _paragraph("Divider", "")

    def _item(self, item: doc.Item, depth: int) -> str:
        lead, rest = "", item.blocks
        if rest and isinstance(first := rest[0], doc.Paragraph):
            lead, rest = self._runs(first.content), rest[1:]
        layout = f'<w:ind w:left="{_INDENT * depth}" w:hanging="{_INDENT}"/>'
        # Numbers are text, since Word would count afresh and "step 7" could become another step.
        if item.number:
            lead = _run(f"{item.number}.\t") + lead
        else:
            layout = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>' + layout
        return _paragraph("ListParagraph", lead, layout) + self.blocks(rest, "ListParagraph", depth)

    def _table(self, header: Sequence[doc.Inlines], rows: Sequence[Sequence[doc.Inlines]]) -> str:
        grid = f'<w:gridCol w:w="{_TEXT_WIDTH // len(header)}"/>' * len(header)
        top = f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{self._cells(header, 'TableHeading')}</w:tr>"
        body = "".join(f"<w:tr>{self._cells(row, 'TableText')}</w:tr>" for row in rows)
        layout = '<w:tblPr><w:tblStyle w:val="Ruled"/><w:tblW w:w="5000" w:type="pct"/></w:tblPr>'
        # Word joins tables that no paragraph parts.
        return f"<w:tbl>{layout}<w:tblGrid>{grid}</w:tblGrid>{top}{body}</w:tbl>{_paragraph('AfterTable', '')}"

    def _cells(self, cells: Iterable[doc.Inlines], style: str) -> str:
        return "".join(f"<w:tc>{_paragraph(style, self._runs(cell))}</w:tc>" for cell in cells)

    def _runs(self, content: doc.Inlines, styles: frozenset[str] = frozenset()) -> str:
        look = "".join(tag for style, tag in _STYLES.items() if style in styles)
        runs = []
        for position, inline in enumerate(content):
            match inline:
                case str(text):
                    runs.append(_run(text, look))
                case doc.Styled(style, inner):
                    runs.append(self._runs(inner, styles | {style}))
                case doc.CodeSpan(text):
                    runs.append(_run(text, f'<w:rStyle w:val="CodeText"/>{look}'))
                case doc.Flag(text, tone):
                    runs.append(_run(text, f'<w:rStyle w:val="{_FLAG_STYLES.get(tone, "Flagged")}"/>'))
                case doc.NoteMark(number, label):
                    if position and isinstance(content[position - 1], doc.NoteMark):
                        runs.append(f"<w:r>{_RAISED}<w:t>,</w:t></w:r>")
                    runs.append(self._note_mark(number, label))
        return "".join(runs)

    def _note_mark(self, number: int, label: str | None) -> str:
        """A footnote has one mark in Word. Later citations of its source are cross-references to that mark."""
        bookmark = f"_RefNote{number}"
        if number in self._notes_placed:
            shown = f"<w:r>{_RAISED}<w:t>{escape(label or str(number))}</w:t></w:r>"
            return rf'<w:fldSimple w:instr=" NOTEREF {bookmark} \f \h ">{shown}</w:fldSimple>'
        self._notes_placed.add(number)
        reference = f'<w:footnoteReference w:id="{number}"/>'
        if label:
            reference = f'<w:footnoteReference w:customMarkFollows="1" w:id="{number}"/><w:t>{escape(label)}</w:t>'
        return (
            f'<w:bookmarkStart w:id="{number}" w:name="{bookmark}"/>'
            f'<w:r>{_RAISED}{reference}</w:r><w:bookmarkEnd w:id="{number}"/>'
        )


def _footnote(number: int, note: doc.Footnote) -> str:
    mark = f"<w:t>{escape(note.label)}</w:t>" if note.label else "<w:footnoteRef/>"
    runs = f"<w:r>{_RAISED}{mark}</w:r>{_run(f' {note.text}')}"
    return f'<w:footnote w:id="{number}">{_paragraph("FootnoteText", runs)}</w:footnote>'


def _paragraph(style: str, runs: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{runs}</w:p>'


def _run(text: str, look: str = "") -> str:
    opening = '<w:t xml:space="preserve">'
    text = escape(text, {"\n": f"</w:t><w:br/>{opening}", "\t": f"</w:t><w:tab/>{opening}"})
    return f"<w:r><w:rPr>{look}</w:rPr>{opening}{text}</w:t></w:r>"


def _part(root: str, content: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        f'<w:{root} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{content}</w:{root}>'
    )
