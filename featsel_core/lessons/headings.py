"""The CSV headings of the lessons' tables, in addition to the shared ones."""

_CAPITALIZED_COLUMNS = (
    "table selected direction real story degree alpha scaling scale terms left right gain missing confirmed"
    " classical corrected"
)
HEADINGS = frozendict(
    {name: name.capitalize() for name in _CAPITALIZED_COLUMNS.split()},
    noise_columns="Noise columns",
    held_out_r2="Held-out R²",
    real_columns_r2="R² of the real columns",
    chance="Chance level",
    op="Operation",
    formula="Combination",
    parent_distance="Better part",
    holdout_distance="Held-out distance",
    holdout_gain="Held-out gain",
)
