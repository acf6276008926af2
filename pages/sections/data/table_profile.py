"""The profile of the open table under the current settings, which may be invalid or lack a target."""

from featsel_core.base.errors import InputError
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.table_profile import TableProfile, profile_table
from pages.shared import state
from pages.shared.progress import show_progress


def get_table_profile() -> tuple[ColumnProfiler, TableProfile, str | None]:
    """Return the profiler, the profile, and the error message if the settings are invalid."""
    workspace, settings = state.get_workspace(), state.get_settings().prepare
    study, error_message = None, None
    if settings.target is not None:
        try:
            study = state.get_study()
        except InputError as error:
            error_message = str(error)
    profiler = ColumnProfiler(workspace.source, settings, study)
    with show_progress() as context:
        profile = workspace.cache.get_or_compute("profile", settings, lambda: profile_table(profiler, context))
    return profiler, profile, error_message
