"""The public call `select_nonlinear`."""

from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.methods.nonlinear.search import search_terms
from featsel_core.methods.nonlinear.terms import get_variables
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.model_selection.subsampling import sample_rows
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import Progress, create_context
from featsel_core.study.study import Study, check_study

# Above this many rows × variables, the search takes seconds and waits for a job slot.
MAX_UNQUEUED_CELLS = 1e6


def select_nonlinear(study: Study, *, progress: Progress = None) -> NonlinearResult:
    """Select variables by forward selection over curves and pairwise interactions."""
    check_study(study)
    context, names = create_context(progress), study.require_features()
    view = sample_rows(study.complete, context.limits.max_nonlinear_rows, context.limits.max_sample_cells, len(names))
    with context.acquire_job_slot(when=view.n_rows * len(names) > MAX_UNQUEUED_CELLS), limit_blas_to_one_thread():
        rows = TrainingRows.from_view(view, names, context.create_stage(0, 0.2))
        terms = search_terms(rows, [names.index(name) for name in study.locked], context.create_stage(0.2, 1)).terms
    # The result keeps the columns of the selected variables only, renumbered in order of entry.
    selected = get_variables(terms)
    renumbered = [term._replace(variables=tuple(map(selected.index, term.variables))) for term in terms]
    return NonlinearResult(
        study, tuple(names[index] for index in selected), rows.select_variables(selected), renumbered
    )
