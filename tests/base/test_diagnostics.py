import pickle

from featsel_core.base.diagnostics import Diagnostic, format_diagnostic
from featsel_core.base.errors import InputError


def test_redaction_hides_only_cell_text():
    row_count, cell = 1200, "“Smith”"
    example = t"such as {cell:cell}"
    diagnostic = Diagnostic("example", t"Dropped {row_count:,} rows, {example}.")
    assert format_diagnostic(diagnostic) == "Dropped 1,200 rows, such as “Smith”."
    assert format_diagnostic(diagnostic, redact=True) == "Dropped 1,200 rows, such as “…”."


def test_input_error_keeps_problem_and_remedy_when_pickled():
    error = pickle.loads(pickle.dumps(InputError("It is empty.", "Add rows.")))
    assert (str(error), error.problem, error.remedy) == ("It is empty. Add rows.", "It is empty.", "Add rows.")
