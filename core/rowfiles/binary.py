"""Names a file that is not text, so that its owner is not sent looking for an encoding."""

import re
from pathlib import PurePath

from upheld.core.errors import RequestError
from upheld.core.rowfiles.reading import unsupported

ZIP_OPENING = b"PK\x03\x04"
FORMATS = "Save the rows as JSON Lines, JSON, CSV, xlsx or Parquet."
# Formats of data that `filetype` does not know.
OPENINGS = {
    b"ARROW1": "an Arrow or Feather file",
    b"\xff\xff\xff\xff": "an Arrow stream",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"Obj\x01": "an Avro file",
    b"\x80\x04": "a Python pickle",
    b"\x80\x05": "a Python pickle",
    b"\xd0\xcf\x11\xe0": "an old Office file, such as xls, or one with a password",
    b"%PDF-": "a PDF",
}
CONTROL_BYTES = bytes([*range(0x09), *range(0x0E, 0x1B)])
# Text taken from a PDF has a few. In compressed data they are 9% of the bytes.
MOST_CONTROLS_IN_TEXT = 0.04
PLAIN_SUFFIX = re.compile(r"\.\w{1,10}", re.ASCII)


def is_binary(opening: bytes) -> bool:
    if opening.lstrip().startswith(b'{"'):  # A power cut can leave a stretch of zeros in a log of JSON Lines.
        return False
    controls = len(opening) - len(opening.translate(None, CONTROL_BYTES))
    return opening.startswith(tuple(OPENINGS)) or controls > max(1, len(opening) * MOST_CONTROLS_IN_TEXT)


def other_format(opening: bytes, name: str) -> RequestError:
    import filetype

    kind = next((kind for start, kind in OPENINGS.items() if opening.startswith(start)), None)
    if kind is None and (extension := filetype.guess_extension(opening)):
        kind = f"in the {extension} format"
    if kind is None:
        suffix = PurePath(name).suffix
        kind = f"binary ({suffix})" if PLAIN_SUFFIX.fullmatch(suffix) else "binary"
    return unsupported(f"The file is {kind}. {FORMATS}")
