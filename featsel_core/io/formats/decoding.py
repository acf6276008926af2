"""Transcoding of a text file to UTF-8, which Arrow's parser requires."""

import codecs
import locale

import chardet

from featsel_core.base.errors import InputError
from featsel_core.io.source import SAVE_AS_TABLE
from featsel_core.io.table import ReadState

# Given all its encodings, or only a sample, chardet misreads a single “°” in Windows-1252 as another script.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949", "cp1252", "cp932", "gb18030", "cp1254"
)  # fmt: skip


def convert_to_utf8(data: bytes, state: ReadState) -> bytes:
    requested = state.requested.encoding
    candidates = (*_ENCODINGS, locale.getencoding())
    max_bytes = chardet.DEFAULT_MAX_BYTES if data.isascii() else len(data)
    name = requested or chardet.detect(data, max_bytes=max_bytes, include_encodings=candidates)["encoding"]
    if name is None:
        raise InputError("The file contains binary data, not text.", SAVE_AS_TABLE)
    try:
        encoding = codecs.lookup(name).name
        # chardet has validated detected UTF-8, except for a truncated last character. This saves two copies.
        is_utf8 = not requested and encoding in ("ascii", "utf-8", "utf-8-sig") and data[-1] < 0x80
        utf8 = data if is_utf8 else data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line_number} is not valid {name}.", "Set the encoding of the file, or save it as UTF-8."
        ) from None
    except LookupError, ValueError:
        raise InputError(
            f"The encoding must be the name of a text codec, got {name!r}.", "Try utf-8, cp1252, cp949 or utf-16."
        ) from None
    state.resolve_settings(encoding="utf-8" if encoding == "ascii" else encoding)
    if not requested and not encoding.startswith(("ascii", "utf")):
        state.add_diagnostic(
            "detected_encoding", t"The text was read as {name}. If letters look wrong, choose another encoding."
        )
    return utf8.removeprefix(codecs.BOM_UTF8)
