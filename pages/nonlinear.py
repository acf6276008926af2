"""Which variables matter through a curve or an interaction, and what does it look like?"""

from functools import partial

import featsel_core as fs
from featsel_core.methods.nonlinear import sections
from pages.sections.nonlinear import tabs
from pages.shared import controls, state, ui
from pages.shared.selection import render_use_selection_button

study = state.get_study()
result = state.compute_cached(fs.select_nonlinear)
ui.render_answer(result.summary)
ui.render_saw_target_warnings(study)
ui.render_section(sections.build_path_section(result), result)
if result.selected:
    render_use_selection_button(result.selected)
    tabs.render_shapes(result)
    controls.render_lazy_tabs(
        "nonlinear tabs",
        {
            "Curves": partial(ui.render_section, sections.build_curve_section(result), result),
            "Interactions": partial(tabs.render_interactions, result),
            "Steps": partial(ui.render_section, sections.build_step_section(result)),
        },
    )
