import numpy as np
import pandas as pd
import pytest

from featsel_core.io.table import Table
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from pages.shared.settings_history import SettingsHistory
from pages.shared.table_change import create_workspace, swap_with_previous
from pages.shared.workspace import Upload

SETTINGS = Settings(
    prepare={
        "target": "y",
        "log_target": True,
        "lock": ["a"],
        "exclude": ["b"],
        "derived": [{"left": "a", "op": "*", "right": "c"}],
    },
    stepwise={"criterion": "bic"},
    compare={"own": ["b", "c"], "hand_on": "own"},
)
UNDO_STEPS = [PrepareSettings(target="y"), PrepareSettings(target="y", exclude=["b"])]


def create_source(names):
    return Source(pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (40, len(names))), columns=list(names)))


def open_table(names, current=None):
    source = create_source(names)
    return create_workspace(Upload(f"{names}.csv", b""), Table(source.frame), source, DEFAULTS, current)


@pytest.fixture
def workspace():
    workspace = open_table("abcy")
    workspace.settings = SETTINGS
    workspace.undo_stack.extend(UNDO_STEPS)
    return workspace


def test_table_with_additional_column_keeps_settings_and_undo(workspace):
    corrected = open_table("abcdy", workspace)
    assert (corrected.settings, list(corrected.undo_stack)) == (SETTINGS, UNDO_STEPS)
    assert corrected.notes == ["Your choices for “abcy.csv” were kept."]


def test_table_without_a_column_drops_and_names_its_settings(workspace):
    corrected = open_table("acy", workspace)
    assert corrected.settings.prepare == SETTINGS.prepare.replace(exclude=[])
    assert corrected.settings.compare.own == ("c",)
    assert list(corrected.undo_stack) == UNDO_STEPS[:1]
    assert "Not in this table: “b”" in corrected.notes[1]


def test_unrelated_table_starts_from_defaults(workspace):
    unrelated = open_table("pqr", workspace)
    assert (unrelated.settings, len(unrelated.undo_stack)) == (DEFAULTS, 0)
    assert "shares no column" in unrelated.notes[0]


@pytest.mark.parametrize("intermediate_tables", [["pqr"], ["ay"], ["ay", "pqr", "bcq"]])
def test_reopened_table_recovers_every_setting(workspace, intermediate_tables):
    for names in [*intermediate_tables, "abcy"]:
        workspace = open_table(names, workspace)
    assert (workspace.settings, list(workspace.undo_stack)) == (SETTINGS, UNDO_STEPS)


def test_samples_do_not_displace_previous_upload(workspace):
    current = workspace
    for name in ("wine", "election"):
        current = create_workspace(name, None, create_source("pqr"), DEFAULTS, current)
    restored = swap_with_previous(current)
    assert (restored.origin, restored.settings, list(restored.undo_stack)) == (workspace.origin, SETTINGS, UNDO_STEPS)
    assert (restored.previous.origin, restored.previous.previous) == ("election", None)


@pytest.mark.parametrize("intermediate_targets", [["a"], ["b"], ["c"], [None], ["d", None]])
def test_change_of_target_and_back_restores_settings(intermediate_targets):
    history, source, settings = SettingsHistory(), create_source("abcdy"), SETTINGS
    for target in intermediate_targets:
        settings, _ = history.change_target(source, settings, target)
        assert not settings.prepare.log_target
    assert history.change_target(source, settings, "y") == (SETTINGS, [])


def test_change_of_target_and_back_keeps_intermediate_edits():
    history, source = SettingsHistory(), create_source("abcdy")
    settings, notes = history.change_target(source, SETTINGS, "a")
    assert "“a × c”" in notes[0]
    settings = settings.replace(prepare=settings.prepare.replace(lock=["d"]))
    assert history.change_target(source, settings, "y")[0].prepare == SETTINGS.prepare.replace(lock=["d"])
