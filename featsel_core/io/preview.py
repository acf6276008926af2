"""What the read controls show of a file, whether or not it can be read as a table."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from featsel_core.base.errors import InputError
from featsel_core.io.formats.workbook import read_sheet_names
from featsel_core.io.source import load_source
from featsel_core.runtime.limits import ResourceLimits

_HEAD_BYTES = 2**16
_MAX_PREVIEW_LENGTH = 30


@dataclass(frozen=True)
class FilePreview:
    sheets: tuple[str, ...] = ()
    head: bytes = field(default=b"", repr=False)  # the start of a delimited text file

    def format_column_names(self, encodings: Iterable[str], header_row: int | None) -> dict[str, str]:
        """Return the first names on line `header_row` under each encoding, the non-ASCII names first.

        If all names are ASCII, the non-ASCII cells below them show the difference between the encodings.
        """
        previews = {}
        for encoding in encodings if self.head else ():
            lines = re.split(r"\r\n|\r|\n", self.head.decode(encoding, "replace").removeprefix("\ufeff"))
            lines = lines[(header_row or 1) - 1 :]
            line = next((line for line in lines if not line.isascii()), "".join(lines[:1]))
            cells = sorted(filter(None, (cell.strip(' "') for cell in re.split("[,;|\t]", line))), key=str.isascii)
            text = "".join(filter(str.isprintable, ", ".join(cells)[: 2 * _MAX_PREVIEW_LENGTH]))
            previews[encoding] = text[:_MAX_PREVIEW_LENGTH] + "…" * (len(text) > _MAX_PREVIEW_LENGTH)
        return previews


def preview_file(content: bytes) -> FilePreview:
    max_bytes = ResourceLimits().max_decompressed_bytes
    try:
        data, file_format = load_source(io.BytesIO(content), max_bytes)
        if file_format == "workbook":
            return FilePreview(sheets=read_sheet_names(data, max_bytes))
    except InputError:  # read_table reports it
        return FilePreview()
    return FilePreview(head=data[:_HEAD_BYTES] if file_format == "text" else b"")
