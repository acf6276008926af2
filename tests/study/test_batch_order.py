import featsel_core as fs


def test_table_stored_by_batch_is_not_treated_as_time_series():
    study = fs.prepare(fs.load_sample("wine"), "hue")
    assert study.complete.splitter.assumes_independence
    assert len(fs.separation(study).selected()) >= 4
