"""Which columns of a table matter, why, and how far to trust the answer."""

# Lazy imports, so that `featsel --help` does not wait for pandas and SciPy.
lazy from featsel_core.base.errors import InputError
lazy from featsel_core.comparison.result import columns_to_keep, compare
lazy from featsel_core.estimators import NonlinearSelector, RecommendedSelector, StepwiseSelector, WassersteinSelector
lazy from featsel_core.export.analysis import Analysis
lazy from featsel_core.export.csv_writer import csv_bytes
lazy from featsel_core.export.plotting import plot
lazy from featsel_core.export.reduced import reduced_data
lazy from featsel_core.export.report import report_html
lazy from featsel_core.export.script import script_text
lazy from featsel_core.export.settings_file import read_settings, settings_json
lazy from featsel_core.export.workbook import workbook_bytes
lazy from featsel_core.io.reader import read_table
lazy from featsel_core.io.samples import load_sample
lazy from featsel_core.io.table import Table
lazy from featsel_core.methods.best_subset.api import select_best_subset
lazy from featsel_core.methods.derived.pair import derive_pair
lazy from featsel_core.methods.derived.search import search_derived
lazy from featsel_core.methods.k_best.sweep import k_sweep
lazy from featsel_core.methods.nonlinear.api import select_nonlinear
lazy from featsel_core.methods.separation.run import separation
lazy from featsel_core.methods.stepwise.api import stepwise
lazy from featsel_core.methods.stepwise.checks import check_model
lazy from featsel_core.methods.stepwise.fitted_model import fit_selection
lazy from featsel_core.methods.stepwise.holdout import held_out_path
lazy from featsel_core.methods.stepwise.robust import robust_coefficients
lazy from featsel_core.methods.stepwise.unselected import left_out
lazy from featsel_core.settings import Settings
lazy from featsel_core.study.prepare import prepare
lazy from featsel_core.study.settings import Derived, RowFilter
lazy from featsel_core.study.study import Study

__all__ = [
    "Analysis",
    "Derived",
    "InputError",
    "NonlinearSelector",
    "RecommendedSelector",
    "RowFilter",
    "Settings",
    "StepwiseSelector",
    "Study",
    "Table",
    "WassersteinSelector",
    "check_model",
    "columns_to_keep",
    "compare",
    "csv_bytes",
    "derive_pair",
    "fit_selection",
    "held_out_path",
    "k_sweep",
    "left_out",
    "load_sample",
    "plot",
    "prepare",
    "read_settings",
    "read_table",
    "reduced_data",
    "report_html",
    "robust_coefficients",
    "script_text",
    "search_derived",
    "select_best_subset",
    "select_nonlinear",
    "separation",
    "settings_json",
    "stepwise",
    "workbook_bytes",
]
