"""Reading a table's file, and decoding its text."""

import gzip
import logging
import unicodedata
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

from semdeap.errors import InputError
from semdeap.tables.grid import MAX_BYTES

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # `decode_text` reports the failure itself


def read_content(path: Path) -> bytes:
    """Return the bytes of the file at `path`, decompressed if its suffix is `.gz`."""
    try:
        file_size = path.stat().st_size
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_BYTES + 1) if file_size <= MAX_BYTES else b""
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from None
    if max(len(content), file_size) > MAX_BYTES:
        raise InputError(f"a table may have at most {MAX_BYTES:,} bytes")
    return content


def decode_text(content: bytes) -> str:
    """Return `content` as text with composed accents, whose lines end in a line feed."""
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup if content else ""
    if not text or text.isspace() or "\0" in text:
        raise InputError("it is empty, or neither text nor an .xlsx workbook")
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
