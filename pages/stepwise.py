"""The Stepwise page: which variables are selected, and in what order."""

from pages.sections.stepwise.results import render_best_subset, render_stepwise
from pages.sections.stepwise.settings import render_settings
from pages.shared import state, ui

study = state.get_study()
answer_container = ui.create_answer_container()
measure = render_settings(study)
render_result = render_best_subset if state.get_settings().best_subset.is_shown else render_stepwise
render_result(answer_container, measure)
