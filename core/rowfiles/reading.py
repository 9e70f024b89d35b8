"""What the reader of each format is told, and what it yields."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from upheld.core.errors import RequestError
from upheld.core.schema.columns import RowKind
from upheld.core.schema.rows import decode_row

BLOCK_BYTES = 1 << 16
# Lets a row over the limit fail alone, while a quote that is never closed still cannot fill the memory.
OVERSIZE_FACTOR = 8


@dataclass(frozen=True, slots=True)
class Reading:
    """`name` is the file's, for its suffix. `screen` sees JSON before it is parsed, and may refuse the row."""

    name: str
    row_bytes: int
    encoding: str = "utf-8"
    mapping: Mapping[str, str] = field(default_factory=dict)
    kind: RowKind = "verify"
    screen: Callable[[bytes], None] | None = None

    def too_large(self) -> RequestError:
        detail = f"The row is larger than {self.row_bytes:,} bytes."
        return RequestError("body_too_large", detail, status=413, field="row", limit=self.row_bytes)

    def decode(self, line: int, text: str) -> "Parsed":
        """One row's JSON."""
        try:
            if len(data := text.encode()) > self.row_bytes:
                raise self.too_large()
            if self.screen:
                self.screen(data)
            return Parsed(line, decode_row(data))
        except UnicodeError:
            return Parsed(line, {}, unreadable("invalid_json", self.not_text("row")))
        except RequestError as error:
            return Parsed(line, {}, error)

    def not_text(self, part: str) -> str:
        return (
            f"The {part} is not {self.encoding} text. Save it as UTF-8, or name its encoding, such as cp1252 or utf-16."
        )


class Parsed(NamedTuple):
    """A row that is wrong by itself has an `error`, and whatever columns could be read.

    With `in_cells`, a list or an object may be spelled out as text. Readers yield None for a blank row.
    """

    line: int
    columns: dict[str, Any]
    error: RequestError | None = None
    in_cells: bool = False


def unreadable(code: str, detail: str) -> RequestError:
    return RequestError(code, detail, status=400)


def unsupported(detail: str) -> RequestError:
    return RequestError("unsupported_media_type", detail, status=415)
