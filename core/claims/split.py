"""Walks an answer's blocks and yields its statements, each with the context that it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from upheld.core.claims import grammar
from upheld.core.claims.markers import MarkerReader, without_markers
from upheld.core.claims.question import Question
from upheld.core.claims.replies import Reply, read_reply
from upheld.core.claims.statement import Form, Statement
from upheld.core.language.detect import detect_language
from upheld.core.schema.request import Source
from upheld.core.text.blocks import BOLD_HEADING_LEVEL, Block, read_blocks
from upheld.core.text.markup import CROSSES, HIDDEN, TICKS, plain
from upheld.core.text.ranges import Range, gaps
from upheld.core.text.sentences import split_lines, split_long, split_sentences
from upheld.core.text.tables import row_text
from upheld.core.text.words import estimate_tokens

_LONGEST_WHOLE_TOKENS = 150
_PIECE_CHARS = 400
_LONGEST_CONTEXT_CHARS = 240
_LONGEST_BACKGROUND_CHARS = 200
_COLONS = (":", "：")
_NUMBERING = regex.compile(r"(?i)(?:\d{1,2}[.)]|step \d{1,2}(?:[:.)]| [-–—])) ")
_ITEM_LABEL = regex.compile(r"[^:]{1,60}:(?= )")
_WORDLESS = regex.compile(rf"{HIDDEN.pattern}|[{TICKS}{CROSSES}]")


class Splitter:
    """Reads one answer. Only mark-up is left out: whether words assert anything is for a judge to say."""

    def __init__(self, answer: str, question: Question, sources: Sequence[Source]) -> None:
        self._answer = answer
        self._question = question
        self._markers = MarkerReader(sources, answer)
        self._language = detect_language(answer)
        self._found: list[Statement] = []
        self._heading = ""
        self._lead_ins: dict[int, str] = {}
        """The text that introduces the list items of each depth."""
        self._subject = question.earlier_subject
        self._has_opened = False
        """Whether the answer has got past its headings and greetings."""

    def statements(self) -> list[Statement]:
        blocks = read_blocks(self._answer)
        for at, block in enumerate(blocks):
            following = blocks[at + 1] if at + 1 < len(blocks) else None
            if block.kind == "code":
                self._read_code(block)
            elif block.kind == "header_row":
                self._read_table(block, _rows_after(blocks, at))
            elif block.kind == "heading" and self._heads_a_section(block, following):
                self._read_heading(block)
            elif block.kind != "row":
                self._read_prose(block, following)
        return self._with_wordless(self._found)

    def whole(self, place: Range, form: Form = "sentence") -> Statement:
        """The text at this place as one statement, with no context."""
        markers = tuple(self._markers.read(self._answer, place))
        text = plain(without_markers(self._answer, place, markers))
        text = text[numbering.end() :] if (numbering := _NUMBERING.match(text)) else text
        return Statement(place, text, markers=markers, language=detect_language(text, self._language), form=form)

    def _heads_a_section(self, block: Block, following: Block | None) -> bool:
        """A bold line that ends the answer, completes a lead-in or says yes or no is a sentence."""
        completes = block.level == BOLD_HEADING_LEVEL and self._last_text().endswith(_COLONS)
        return bool(following) and not completes and not self._reply_in(self.whole(block.range).text)

    def _read_heading(self, block: Block) -> None:
        heading = self.whole(block.range, "heading")
        self._add(heading)
        self._lead_ins.clear()
        self._subject = None
        # One that states a fact is checked by itself, and must not drag down the claims under it.
        is_fact = grammar.has_verb(heading.text) or any(figure.unit or figure.currency for figure in heading.figures)
        self._heading = "" if is_fact else _as_context(heading.text)

    def _read_code(self, block: Block) -> None:
        introduction = self._last_text()
        context = _as_context(introduction) if introduction.endswith(_COLONS) else ""
        background = "" if context else _opening(introduction) or self._question.asked
        for piece in split_lines(self._answer, block.range, _PIECE_CHARS):
            self._found.append(Statement(piece, piece.of(self._answer), context, background, form="code"))

    def _read_table(self, header: Block, rows: list[Block]) -> None:
        names = [self.whole(cell).text for cell in header.cells]
        values = [[self.whole(cell).text for cell in row.cells] for row in rows]
        filled = {column for cells in values for column, value in enumerate(cells) if value}
        short_names = [_ending(name) for name in names]
        # A column's name is checked with each value under it, so only one that no row shows whole needs more.
        if short_names != names or any(name and column not in filled for column, name in enumerate(names)):
            self._add(replace(self.whole(header.range, "row"), text="; ".join(filter(None, names))))
        for row, cells in zip(rows, values, strict=True):
            text = row_text(short_names[: len(cells)], cells)
            self._add(replace(self.whole(row.range, "row"), text=text, context=self._context(1)))

    def _read_prose(self, block: Block, following: Block | None) -> None:
        level = block.level if block.kind == "item" else 0
        self._lead_ins = {depth: text for depth, text in self._lead_ins.items() if depth <= level}
        if block.kind == "item":
            self._subject = None
        context, text = self._context(level), ""
        for at, place in enumerate(self._places(block)):
            sentence = self.whole(place)
            text, before = sentence.text, self._last_text()
            completes = before.endswith(_COLONS) and not level and (at or grammar.is_fragment(text))
            self._read_sentence(replace(sentence, context=_as_context(before) if completes else context))
            if not at and (label := _ITEM_LABEL.match(text)) and grammar.is_fragment(label[0]):
                context = f"{self._heading} {label[0]}".lstrip()
        opens_list = following and (following.kind == "header_row" or following.level > level)
        if opens_list and (text.endswith(_COLONS) or (level and grammar.is_fragment(text))):
            self._lead_ins[level + 1] = _as_context(text)

    def _read_sentence(self, sentence: Statement) -> None:
        if reply := self._reply_in(sentence.text):
            self._add(_as_reply(sentence, reply))
            self._has_opened = True
            return
        text = grammar.resolve_pronoun(sentence.text, self._subject)
        background = ""
        is_elliptical = grammar.is_short(text) or not (self._has_opened or grammar.has_verb(text))
        has_begun = self._has_opened or grammar.has_verb(self._last_text())
        if grammar.leans_back(text) or (is_elliptical and not sentence.context):
            background = self._antecedent(text) if has_begun else self._question.asked
        self._subject = grammar.sole_subject_of(text)
        self._has_opened = self._has_opened or not grammar.is_short(text)
        self._add(replace(sentence, text=text, background=background))

    def _antecedent(self, text: str) -> str:
        """In a run of sentences that open with a pronoun, the one before the run names its subject."""
        before = self._last_text()
        is_run = grammar.opens_with_pronoun(text) and grammar.opens_with_pronoun(before)
        return (is_run and self._found[-1].background) or _opening(before)

    def _reply_in(self, text: str) -> Reply | None:
        return None if self._has_opened else read_reply(self._question, text, self._answer)

    def _add(self, statement: Statement) -> None:
        """A line that lists sources cites for no one claim, but a source that it invents must not pass unseen."""
        markers = statement.markers
        opens_line = bool(markers) and markers[0].range.start == statement.range.start and not markers[0].in_prose
        has_words = any(map(str.isalnum, statement.text))
        is_label = statement.text.rstrip(" ,.").endswith(_COLONS) and statement.text.count(" ") < 2
        if self._found and markers and (is_label or not has_words or (opens_line and grammar.is_short(statement.text))):
            unknown = tuple(marker for marker in markers if marker.source is None)
            last = next((at for at in reversed(range(len(self._found))) if self._found[at].form != "heading"), -1)
            self._found[last] = replace(self._found[last], markers=self._found[last].markers + unknown)
            statement = replace(statement, markers=())
        if has_words or statement.form == "reply" or any(marker.link for marker in markers):
            self._found.append(statement)

    def _with_wordless(self, statements: list[Statement]) -> list[Statement]:
        """Hidden characters, and a tick or cross by itself, say something too."""
        wordless = []
        for gap in gaps([statement.range for statement in statements], len(self._answer)):
            if found := list(_WORDLESS.finditer(self._answer, *gap)):
                sign = self.whole(Range(found[0].start(), found[-1].end()))
                reply = None if statements else read_reply(self._question, sign.text, self._answer)
                wordless.append(_as_reply(sign, reply) if reply else replace(sign, background=self._question.asked))
        return sorted(statements + wordless, key=lambda statement: statement.range)

    def _places(self, block: Block) -> list[Range]:
        """Each sentence runs up to the next, so that a cross after its full stop is read with it."""
        starts = [piece.start for one in split_sentences(self._answer, block.range) for piece in self._pieces(one)]
        edges = [block.range.start, *starts[1:], block.range.end]
        return [Range(start, end).trimmed(self._answer) for start, end in pairwise(edges)]

    def _pieces(self, sentence: Range) -> Iterator[Range]:
        text = sentence.of(self._answer)
        # With no break to cut at, pieces would be arbitrary: the claim stays whole, and may be too long to check.
        if len(text) > _PIECE_CHARS and estimate_tokens(text) > _LONGEST_WHOLE_TOKENS:
            pieces = list(split_long(self._answer, sentence, _PIECE_CHARS))
            if all(not self._answer[piece.end - 1].isalnum() for piece in pieces[:-1]):
                yield from pieces
                return
        yield sentence

    def _context(self, level: int) -> str:
        nearest = [self._heading, *(text for depth, text in sorted(self._lead_ins.items()) if depth <= level)]
        return " ".join([text for text in nearest if text][-2:])

    def _last_text(self) -> str:
        last = self._found[-1] if self._found else None
        return "" if last is None or last.is_code else last.reading if last.form == "reply" else last.text


def _as_reply(sentence: Statement, reply: Reply) -> Statement:
    return replace(sentence, text=reply.rest, context=reply.meaning, background=reply.question, form="reply")


def _rows_after(blocks: list[Block], header: int) -> list[Block]:
    end = header + 1
    while end < len(blocks) and blocks[end].kind == "row":
        end += 1
    return blocks[header + 1 : end]


def _as_context(text: str) -> str:
    return _ending(text if text.endswith((*_COLONS, "?")) else f"{text.rstrip('.')}:")


def _ending(text: str) -> str:
    """Text that is repeated with many claims is kept short. It is also checked whole, by itself."""
    return text if len(text) <= _LONGEST_CONTEXT_CHARS else text[-_LONGEST_CONTEXT_CHARS:].partition(" ")[2]


def _opening(text: str) -> str:
    return text if len(text) <= _LONGEST_BACKGROUND_CHARS else text[:_LONGEST_BACKGROUND_CHARS].rpartition(" ")[0] + "…"
