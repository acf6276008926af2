import pytest

from featsel_core.presentation import style


@pytest.mark.parametrize(
    ("traces", "layout", "expected"),
    [
        ([{"type": "bar", "y": [1]}], {}, 0),
        ([], {"xaxis": {"domain": [0, 0.4]}, "xaxis2": {"domain": [0.6, 1]}}, 640),
        ([{"type": "heatmap", "z": [[0] * 8]}], {}, 0),
        ([{"type": "heatmap", "z": [[0] * 9]}], {}, 640),
        ([], {"min_width": 820}, 820),
    ],
)
def test_panels_and_large_heat_maps_have_min_width(traces, layout, expected):
    assert style.create_figure(traces, **layout).layout.meta == {"min_width": expected}


def test_left_margin_follows_display_width_of_labels():
    short, latin, hangul = (
        style.create_figure(yaxis=style.create_name_axis([name])).layout.margin.l
        for name in ("a<b", "abcdef", "온도계")
    )
    assert short < latin == hangul
