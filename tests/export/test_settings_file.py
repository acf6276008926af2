import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.export.settings_file import VERSION
from featsel_core.export.settings_restore import read_with_saved_options, restore_settings
from featsel_core.settings import DEFAULTS
from featsel_core.study.source import Source
from featsel_core.study.study import Study
from tests.export.special_characters import NAMES

FIXTURE_DIRECTORY = Path(__file__).parent
NON_DEFAULT_SETTINGS = fs.Settings(
    read={"encoding": "cp949", "separator": ";", "decimal": ",", "header_row": 2, "sheet": "2024", "day_first": True},
    prepare={
        "target": "가격", "positive_class": 1, "log_target": True, "exclude": ["id"], "include": ["code"],
        "categorical": ["zone"], "lock": ["area"], "pool_rare": False, "missing": "median",
        "missing_by_column": {"rain": "zero"}, "missing_codes": [-200], "missing_codes_by_column": {"age": [999]},
        "filters": [
            {"column": "sold", "low": "2024-01-01"}, {"column": "area", "high": 500},
            {"column": "zone", "values": [1, 2]}
        ],
        "outliers": "clip", "outlier_fence": 1.5, "date_parts": ["sold"], "derived": [("area", "/", "age", True)],
        "order_by": False, "seed": 7,
    },
    stepwise={"direction": "backward", "alpha_enter": 0.01, "alpha_remove": 0.1, "criterion": "bic",
              "max_variables": 9},
    sweep={"ks": [2, 4, 8], "degree": 3, "alpha": 10, "folds": 3, "standardize": False},
    separation={"scale": "std", "threshold": 0.25, "beat_chance": False, "as_classes": False, "quantile": 0.9},
    compare={"own": ["area", "zone"], "hand_on": "own"},
)  # fmt: skip


def parse_settings(text):
    return fs.read_settings(io.BytesIO(text if isinstance(text, bytes) else text.encode()))


def test_version_1_file_keeps_its_meaning():
    assert fs.read_settings(FIXTURE_DIRECTORY / "settings_version_1.json") == NON_DEFAULT_SETTINGS


def test_version_2_file_keeps_its_meaning():
    prepare = NON_DEFAULT_SETTINGS.prepare.replace(
        target_type="count",
        exposure="days",
        group_by="owner",
        missing_indicators=["rain"],
        outliers="auto",
        missing="regression",
    )
    assert fs.read_settings(FIXTURE_DIRECTORY / "settings_version_2.json") == NON_DEFAULT_SETTINGS.replace(
        prepare=prepare
    )


@pytest.mark.parametrize(
    ("version", "parts", "expected"),
    [
        (1, {}, "keep"),
        (1, {"prepare": {"target": "y"}}, "keep"),
        (1, {"prepare": {"outliers": "keep"}}, "keep"),
        (1, {"prepare": {"outliers": "drop"}}, "drop"),
        (2, {"prepare": {"target": "y"}}, "auto"),
    ],
)
def test_omitted_outliers_takes_default_of_file_version(version, parts, expected):
    settings = parse_settings(json.dumps({"format": "featsel settings", "version": version, **parts}))
    assert settings.prepare.outliers == expected
    assert parse_settings(fs.settings_json(settings)) == settings


def test_version_1_formulas_are_renamed_in_every_setting(frame):
    derived = [
        ("a", "-", "b"), ("a − b", "*", "c"), ("b", "*", "c"), ("c", "*", "b"), ("a", "-", "b × c"),
        ("a − b × c", "/", "c × b"),
    ]  # fmt: skip
    prepare = {
        "target": "y",
        "derived": [dict(zip(("left", "op", "right"), feature, strict=True)) for feature in derived],
        "lock": ["a − b × c", "c × b"],
        "exclude": ["a − b × c (derived)"],
        "missing_by_column": [["a − b × c", "zero"]],
    }
    content = {
        "format": "featsel settings",
        "version": 1,
        "prepare": prepare,
        "compare": {"own": ["a − b × c ÷ c × b"]},
    }
    settings, notes = restore_settings(Source(frame), parse_settings(json.dumps(content)))
    assert notes == []
    assert (settings.prepare.lock, settings.prepare.exclude) == (("(a − b) × c", "b × c"), ("a − b × c",))
    assert settings.prepare.missing_by_column == (("(a − b) × c", "zero"),)
    assert settings.compare.own == ("(a − b) × c ÷ (b × c)",)
    reduced = fs.reduced_data(Study(Source(frame), settings.prepare), settings.compare.own)
    np.testing.assert_allclose(reduced.iloc[:, 1], frame.eval("(a - b) * c / (c * b)"))


def test_every_version_has_a_fixture_file():
    versions = [
        json.loads(path.read_bytes())["version"] for path in sorted(FIXTURE_DIRECTORY.glob("settings_version_*.json"))
    ]
    assert versions == list(range(1, VERSION + 1))


@pytest.mark.parametrize("settings", [DEFAULTS, NON_DEFAULT_SETTINGS, fs.Settings(prepare={"exclude": NAMES})])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_round_trip(settings, encoding):
    assert parse_settings(fs.settings_json(settings).encode(encoding)) == settings


JSON_PREFIX = '{"format": "featsel settings", "version": 1, '


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON at line 1"),
        (fs.settings_json(DEFAULTS)[:200], "not valid JSON at line"),
        (b"\x89PNG\xff", "not JSON"),
        ("[" * 100_000, "not JSON"),
        (" " * 2**23, "too large"),
        ("[1]", "format. is not"),
        ('{"format": "featsel settings"}', "version. must be a positive integer"),
        ('{"format": "featsel settings", "version": 3, "future": 1}', "version 3.*newer featsel"),
        (JSON_PREFIX + '"sweep": {"degre": 2}}', "no setting “degre”"),
        (JSON_PREFIX + '"sweep": {"degree": 9}}', "“degree” cannot be 9"),
        (JSON_PREFIX + '"sweep": {"alpha": NaN}}', "“alpha” cannot be nan"),
        (JSON_PREFIX + '"prepare": {"derived": [3]}}', "“derived” cannot be 3"),
        (JSON_PREFIX + '"prepare": 3}', "“prepare” cannot be 3"),
        (JSON_PREFIX + '"prepare": {"self": 3}}', "Setting names must be strings"),
    ],
    ids=range(14),
)
def test_invalid_file_raises_input_error(content, message):
    with pytest.raises(fs.InputError, match=message):
        parse_settings(content)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.uniform(1, 9, (60, 4)), columns=["a", "b", "c", "y"])
    return numbers.assign(day=pd.date_range("2024-01-01", periods=60), kind=["p", "q"] * 30)


def test_restore_drops_missing_columns_with_note(frame):
    saved = fs.Settings(
        prepare={"target": "y", "exclude": ["old", "a"], "derived": [("b", "*", "lost"), ("b", "+", "c")], "seed": 3},
        compare={"own": ["b + c", "mine", "b"]},
        sweep={"degree": 1},
    )
    settings, (note,) = restore_settings(Source(frame), saved)
    assert all(name in note for name in ("“old”", "“lost”", "“mine”"))
    expected = saved.prepare.replace(exclude=["a"], derived=[("b", "+", "c")])
    assert settings == saved.replace(prepare=expected, compare={"own": ["b + c", "b"]})


@pytest.mark.parametrize(
    ("options", "expected_note"),
    [
        ({"filters": [{"column": "kind", "low": 1}]}, "“kind” holds text"),
        ({"filters": [{"column": "a", "values": ["p"]}]}, "filter “a”"),
        ({"filters": [{"column": "day", "high": "2020"}]}, "filter “day”"),
        ({"missing_by_column": {"kind": "mean"}}, "“kind” holds text"),
        ({"derived": [("a", "*", "kind")]}, "“a × kind”"),
        ({"date_parts": ["a"]}, "No longer dates"),
        ({"positive_class": "yes"}, "“y” is numeric"),
        ({"target": "kind", "positive_class": "gone"}, "no class “gone”"),
        ({"target": "kind", "log_target": True}, "no logarithm"),
    ],
)
def test_restore_drops_inapplicable_setting_with_note(frame, options, expected_note):
    valid_options = {"target": options.get("target", "y"), "lock": ["b"], "outliers": "clip"}
    settings, (note,) = restore_settings(Source(frame), fs.Settings(prepare=valid_options | options))
    assert expected_note in note
    assert settings == fs.Settings(prepare=valid_options)


def test_restore_drops_only_invalid_list_item_and_keeps_dependent_setting(frame):
    frame.loc[0, "y"] = -200
    valid_filter = {"column": "a", "low": 2}
    options = {"target": "y", "log_target": True, "missing_codes": [-200], "filters": [valid_filter]}
    saved = fs.Settings(prepare=options | {"filters": [{"column": "kind", "low": 1}, valid_filter]})
    settings, notes = restore_settings(Source(frame), saved)
    assert (settings, len(notes)) == (fs.Settings(prepare=options), 1)
    assert Study(Source(frame), settings.prepare).target.label == "log(y)"


def test_restore_resets_as_classes_for_continuous_target(frame):
    settings, (note,) = restore_settings(
        Source(frame), fs.Settings(prepare={"target": "y"}, separation={"as_classes": True})
    )
    assert settings.separation.as_classes is None
    assert "as classes" in note


def test_restore_keeps_other_settings_if_target_is_missing(frame):
    settings, (note,) = restore_settings(Source(frame), fs.Settings(prepare={"target": "gone", "exclude": ["a"]}))
    assert (settings.prepare.target, settings.prepare.exclude) == (None, ("a",))
    assert "“gone”" in note


@pytest.mark.parametrize(
    ("extension", "options", "dropped"),
    [("xlsx", {"sheet": "May", "day_first": True}, "sheet"), ("csv", {"separator": ";"}, "separator")],
)
def test_read_drops_inapplicable_option_with_note(frame, tmp_path, extension, options, dropped):
    path = tmp_path / f"june.{extension}"
    (frame.to_excel if extension == "xlsx" else frame.to_csv)(path, index=False)
    saved = fs.Settings(read=options, prepare={"target": "y"})
    table, used, (note,) = read_with_saved_options(lambda options: fs.read_table(path, **dict(options)), saved)
    assert list(table.frame) == list(frame)
    assert used == saved.read.replace(**{dropped: None})
    assert f"“{dropped}”" in note
