import pytest

import featsel_core as fs
from featsel_core.io.samples import SAMPLES


@pytest.mark.parametrize(
    ("name", "kind"),
    [("wine", "numeric"), ("election", "two classes"), ("cultivars", "classes"), ("generated", "numeric")],
)
def test_sample_has_target_kind_and_no_excluded_column(name, kind):
    study = fs.prepare(fs.load_sample(name), SAMPLES[name].target)
    assert (study.target.kind, study.set_aside) == (kind, {})


def test_generated_sample_is_labelled_and_stepwise_finds_true_columns():
    assert "Generated" in SAMPLES["generated"].title
    selected = fs.stepwise(fs.prepare(fs.load_sample("generated"), "y")).selected
    assert sorted(selected) == ["true_1", "true_2", "true_3", "true_group"]


def test_load_sample_returns_independent_copy():
    table = fs.load_sample("election")
    table.loc[:, "age"] = 0
    assert fs.load_sample("election")["age"].min() > 0
