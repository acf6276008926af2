"""A table whose names and cells are markup, formulas or code unless they are escaped."""

import numpy as np
import pandas as pd

NAMES = [
    "=1+1",
    "@SUM(A1)",
    "</script><script>window.ran=1</script>",
    '<img src="http://127.0.0.1:9/i.png">',
    'it\'s "so" \\ {{ 7*7 }}',
    '"""\nraise SystemExit(3) #',
    "<r><t>x</t></r>",
    "평균 °C",
    "r2",
]
LEVELS = ["=2+2", "-dash", "</script>", 'two\nlines, "quoted"']
TARGET = "<b>y</b>"


def create_special_frame(row_count=160):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(row_count, len(NAMES))).round(4), columns=NAMES)
    codes = rng.integers(len(LEVELS), size=row_count)
    target = frame.sum(axis=1) + codes + 0.1 * rng.normal(size=row_count)
    return frame.assign(**{"+kind": np.array(LEVELS)[codes], TARGET: target.round(4)})
