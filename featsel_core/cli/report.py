"""`featsel report`: writes the report and the workbook without a browser."""

import os
import re
import secrets
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from featsel_core.base.errors import InputError, create_unknown_name_error
from featsel_core.base.formatting import quote_name
from featsel_core.cli.terminal import print_message, show_progress_line
from featsel_core.export.analysis import Analysis
from featsel_core.export.report import report_html
from featsel_core.export.settings_file import read_settings
from featsel_core.export.settings_restore import read_with_saved_options, restore_settings
from featsel_core.export.workbook import workbook_bytes
from featsel_core.io.reader import read_table
from featsel_core.runtime.context import ExecutionContext, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.source import Source
from featsel_core.study.study import Study

_REPORT_SIGNATURE = re.compile(r"<!DOCTYPE html>.*<title>Which columns matter for “".encode(), re.DOTALL)
_WORKBOOK_SIGNATURE = re.compile(rb"<t>Verdict</t>.*The analysis used featsel ", re.DOTALL)


def write_report(
    file: Path,
    target: str | None,
    settings: Path | None,
    output: Path,
    workbook: Path | None,
    force: bool = False,
    **overrides: str,
) -> None:
    """Without `force`, an existing `output` or `workbook` is replaced only if featsel wrote it.

    `overrides` are fields of PrepareSettings, which replace the saved ones.
    """
    inputs = {"the table": file, "the settings file": settings}
    _check_output(output, inputs, force)
    if workbook is not None:
        _check_output(workbook, {**inputs, "the report": output}, force)
    saved = DEFAULTS if settings is None else read_settings(settings)
    if target is None and saved.prepare.target is None:
        raise InputError("No target is chosen.", "Name the column that the others should explain: --target COLUMN")

    with show_progress_line() as progress:
        context = create_context(progress)
        analysis = _create_analysis(file, target, saved, overrides, context.create_stage(0, 0.1))
        contents = {output: report_html(analysis, progress=context.create_stage(0.1, 1)).encode()}
        if workbook is not None:
            contents[workbook] = workbook_bytes(analysis)
    for path, content in contents.items():
        # Another program may have created the file during the analysis.
        _check_output(path, inputs, force)
        _write_output(path, content)
    for note in analysis.unapplied:
        print_message(note)


def _create_analysis(
    file: Path, target: str | None, saved: Settings, overrides: dict[str, str], context: ExecutionContext
) -> Analysis:
    table, options, read_notes = read_with_saved_options(
        lambda options: read_table(file, **dict(options), progress=context), saved
    )
    source, target = Source(table.frame), saved.prepare.target if target is None else target
    if target not in source:
        raise create_unknown_name_error(str(target), source.names)
    settings, restore_notes = restore_settings(source, saved.replace(read=options), target)
    settings = settings.replace(prepare=settings.prepare.replace(**overrides))
    study = Study(source, settings.prepare)
    study.require_features()
    return Analysis(study, settings, name=file.name, table=table, unapplied=[*read_notes, *restore_notes])


def _check_output(output: Path, protected_paths: dict[str, Path | None], force: bool) -> None:
    name = quote_name(output)
    try:
        # `Path.exists` returns False for every OSError, including a name that is too long.
        with suppress(FileNotFoundError, NotADirectoryError):
            output.stat()
        for description, other_path in protected_paths.items():
            if other_path is not None and _is_same_file(output, other_path):
                raise InputError(f"{name} is {description}, which would be overwritten.", "Choose another name.")
        output_directory = Path(os.path.realpath(output)).parent
        if output.is_dir():
            raise InputError(f"{name} is a directory.", "Give the name of a file.")
        if not (output.exists() or output_directory.is_dir()):
            raise InputError(f"The directory of {name} does not exist.", "Create it, or choose another.")
        # A regular file is replaced by a new file in its directory.
        written_paths = [output] * output.exists() + [output_directory] * (not _is_stream(output))
        if not all(os.access(path, os.W_OK) for path in written_paths):
            raise InputError(f"There is no write permission for {name} or its directory.", "Choose another path.")
        if not force and output.is_file() and output.stat().st_size and not _is_earlier_output(output):
            raise InputError(
                f"{name} exists, and is not a report or workbook that featsel wrote.",
                "Choose another name, or pass --force to replace it.",
            )
    except OSError as error:
        raise _create_write_error(output, error) from None


def _is_same_file(path: Path, other_path: Path) -> bool:
    """Follow symbolic and hard links. The files need not exist."""
    if path.exists() and other_path.exists():
        return path.samefile(other_path)
    return os.path.realpath(path) == os.path.realpath(other_path)


def _is_stream(path: Path) -> bool:
    """Whether `path` is a device or a pipe, such as /dev/stdout, which must be written in place."""
    return path.exists() and not path.is_file()


def _is_earlier_output(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, zlib.error, KeyError, RuntimeError), zipfile.ZipFile(path) as archive:
        return bool(_WORKBOOK_SIGNATURE.search(archive.open("xl/sharedStrings.xml").read(2**24)))
    with path.open("rb") as file:
        return bool(_REPORT_SIGNATURE.match(file.read(2**13)))


def _write_output(output: Path, content: bytes) -> None:
    try:
        if _is_stream(output):
            output.write_bytes(content)
        else:
            _replace_atomically(Path(os.path.realpath(output)), content)
    except OSError as error:
        raise _create_write_error(output, error) from None


def _replace_atomically(path: Path, content: bytes) -> None:
    # Not `tempfile`, whose files ignore the umask.
    temporary_path = path.with_name(f".featsel-{secrets.token_hex(8)}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                shutil.copymode(path, temporary_path)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def _create_write_error(output: Path, error: OSError) -> InputError:
    return InputError(f"{quote_name(output)} cannot be written: {error.strerror}.", "Choose another path.")
