import featsel_core as fs


def test_score_chart_labels_equal_clipped_scores_once():
    study = fs.prepare(fs.load_sample("generated"), "y")
    result = fs.compare(study, fs.Settings.model_validate({"separation": {"threshold": 1}}))
    assert result.candidates["separation"].selected == result.candidates["none"].selected
    texts = {trace.name: trace.text[0] for trace in fs.plot(result).data}
    assert texts["Separation"].startswith("↓ ")
    assert texts["None"] == ""
