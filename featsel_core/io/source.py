"""Loading and decompression of a file. Its format is detected from the content, never from the name."""

import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Literal, cast

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_names, quote_name
from featsel_core.io import limits

type Source = str | os.PathLike[str] | IO[bytes]
type FileFormat = Literal["text", "workbook", "parquet", "json", "arff", "sav", "dta", "sas7bdat", "xport"]

FILE_TYPES = (
    "csv", "tsv", "tab", "txt", "dat", "data", "xlsx", "xlsm", "xls", "ods", "parquet", "json", "jsonl", "ndjson",
    "arff", "sav", "zsav", "dta", "sas7bdat", "xpt", "gz", "zip",
)  # fmt: skip
SAVE_AS_TABLE = "Save the table as CSV, Excel or Parquet."

_GZIP_MAGIC, _ZIP_MAGIC, _XLS_MAGIC = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_MEMBERS = frozenset({"xl/workbook.xml", "content.xml"})
_BINARY_SIGNATURES = frozendict(
    parquet=rb"PAR1\x15",
    sav=rb"\$FL[23]@",
    dta=rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0",
    sas7bdat=rb"\0{12}\xc2\xea\x81\x60",
    xport=rb"HEADER RECORD\*{7}LIB",
)
_TEXT_SIGNATURES = frozendict(
    json=rb'(\s++|(```|//)[^\r\n]*+)*+(\[\s*+)?\{\s*+["}]', arff=rb"(?i)(\s++|%[^\r\n]*+)*+@relation\s"
)
_UNSUPPORTED_SIGNATURES = frozendict(
    {
        "a PDF document": rb"%PDF-",
        "a web page or XML": rb"(?i)\s*<(\?xml|!doctype|html|table)",
        "a tar archive": rb"(?s).{257}ustar[\0 ]",
    }
)


def load_source(source: Source, max_decompressed_bytes: int) -> tuple[bytes, FileFormat]:
    data = _read_bytes(source)
    if data.startswith(_GZIP_MAGIC):
        with _translate_archive_errors():
            data = _decompress_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), max_decompressed_bytes)
    elif is_zip_archive(data) and not _is_zipped_workbook(data, max_decompressed_bytes):
        with open_archive(data, max_decompressed_bytes) as archive:
            data = _decompress_within_limit(archive.open(_find_table_member(archive)), max_decompressed_bytes)
    return data, _detect_format(data, max_decompressed_bytes)


def is_zip_archive(data: bytes) -> bool:
    return data.startswith(_ZIP_MAGIC)


@contextmanager
def open_archive(data: bytes, max_decompressed_bytes: int) -> Iterator[zipfile.ZipFile]:
    with _translate_archive_errors(), zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_decompressed_size(sum(member.file_size for member in archive.infolist()), max_decompressed_bytes)
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise InputError("The file is password-protected.", "Save a copy without a password.")
        yield archive


@contextmanager
def _translate_archive_errors() -> Iterator[None]:
    try:
        yield
    except OSError, EOFError, zlib.error, zipfile.BadZipFile:
        raise InputError("The compressed file is corrupt or truncated.", "Save or copy it again.") from None
    except NotImplementedError:
        raise InputError(
            "The archive uses an unsupported compression method.", "Extract it, and open the table."
        ) from None


def _read_bytes(source: Source) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return _read_stream(file)
        except OSError as error:
            problem = f"{quote_name(os.fspath(source))} cannot be opened: {error.strerror}."
            raise InputError(problem, "Check the path.") from None
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise InputError(
            f"source must be a path or a binary file, got {type(source).__name__}.",
            "Open a file with mode 'rb', or wrap bytes in io.BytesIO.",
        )
    return _read_stream(source)


def _read_stream(stream: IO[bytes]) -> bytes:
    if isinstance(stream, io.IOBase) and (stream.closed or not stream.readable()):
        raise InputError("source is not open for reading.", "Open the file with mode 'rb'.")
    if not stream.seekable():
        data = stream.read(limits.MAX_FILE_BYTES + 1)
        limits.check_file_size(len(data))
        return data
    limits.check_file_size(stream.seek(0, os.SEEK_END))
    stream.seek(0)
    return stream.read()


def _decompress_within_limit(stream: io.BufferedIOBase | IO[bytes], max_bytes: int) -> bytes:
    output = io.BytesIO()
    while block := stream.read(2**22):
        limits.check_decompressed_size(output.tell() + len(block), max_bytes)
        output.write(block)
    return output.getvalue()


def _is_zipped_workbook(data: bytes, max_decompressed_bytes: int) -> bool:
    with open_archive(data, max_decompressed_bytes) as archive:
        if "[Content_Types].xml" in archive.namelist() and "xl/workbook.xml" not in archive.namelist():
            raise InputError("The file is an Office document, but not an .xlsx workbook.", SAVE_AS_TABLE)
        return not _WORKBOOK_MEMBERS.isdisjoint(archive.namelist())


def _find_table_member(archive: zipfile.ZipFile) -> str:
    paths = {name: PurePosixPath(name) for name in archive.namelist()}
    names = [name for name, path in paths.items() if not (name.endswith("/") or path.name.startswith("."))]
    if len(names) > 1:
        table_names = [name for name in names if paths[name].suffix[1:].lower() in FILE_TYPES]
        # JSON beside a table is its metadata.
        table_names = [name for name in table_names if paths[name].suffix.lower() != ".json"] or table_names
        names = [name for name in table_names if paths[name].stem.lower() not in ("readme", "license")] or names
    if not names:
        raise InputError("The archive contains no file.", "Compress the table again.")
    if len(names) > 1:
        raise InputError(
            f"The archive contains several files: {format_names(names)}.", "Extract it, and open one table."
        )
    return names[0]


def _detect_format(data: bytes, max_decompressed_bytes: int) -> FileFormat:
    if not data:
        raise InputError("The file is empty.", "Save or export the table again.")
    # Without byte order marks and NUL bytes, the signatures also match UTF-16.
    text = data[: 2**17].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
    for signatures, content in ((_BINARY_SIGNATURES, data), (_TEXT_SIGNATURES, text)):
        for file_format, signature in signatures.items():
            if re.match(signature, content):
                return cast(FileFormat, file_format)
    if data.startswith(_XLS_MAGIC) or (is_zip_archive(data) and _is_zipped_workbook(data, max_decompressed_bytes)):
        return "workbook"
    head = data[:1024].removeprefix(b"\xef\xbb\xbf")
    for name, signature in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, head):
            raise InputError(f"The file is {name}, not a table.", SAVE_AS_TABLE)
    return "text"
