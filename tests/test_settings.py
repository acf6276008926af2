import inspect

import pytest

import featsel_core as fs

DEFAULTS = fs.Settings()


@pytest.mark.parametrize(
    ("call", "part"),
    [
        ("read_table", "read"),
        ("prepare", "prepare"),
        ("stepwise", "stepwise"),
        ("k_sweep", "sweep"),
        ("separation", "separation"),
    ],
)
def test_settings_defaults_match_call_defaults(call, part):
    parameters = inspect.signature(getattr(fs, call)).parameters
    expected = {name: value for name, value in getattr(DEFAULTS, part) if name != "target"}
    assert {name: parameters[name].default for name in expected} == expected


def test_settings_are_frozen_and_hashable():
    changed = DEFAULTS.replace(sweep=DEFAULTS.sweep.replace(ks=range(1, 4)))
    assert {changed: 1}[fs.Settings(sweep={"ks": [1, 2, 3]})] == 1
    with pytest.raises(ValueError, match="frozen"):
        changed.sweep.degree = 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stepwise": {"direction": "up"}}, "“direction” cannot be 'up'.*'forward', 'backward' or 'both'"),
        ({"stepwise": {"alpha_enter": 5}}, "“alpha_enter” cannot be 5"),
        ({"sweep": {"alpha": float("nan")}}, "“alpha” cannot be nan"),
        ({"sweep": {"degre": 2}}, "no setting “degre”"),
        ({"prepare": {"lock": ["a"], "exclude": ["a"]}}, "“a” is both excluded"),
    ],
)
def test_invalid_setting_error_names_setting(settings, message):
    with pytest.raises(fs.InputError, match=message):
        fs.Settings(**settings)
