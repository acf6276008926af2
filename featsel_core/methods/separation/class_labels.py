"""Class labels for charts: escaped, distinct from one another, and with their comparison operator intact."""

from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.presentation import style
from featsel_core.presentation.truncation import get_display_width

MAX_LABEL_WIDTH = 40
MAX_LEVEL_WIDTH = 22


def format_class_names(partition: ClassPartition, max_width: int) -> dict[str, str]:
    """Map each of `partition.names` to a label, truncated together so that they stay distinct."""
    return dict(zip(partition.names, style.format_labels(partition.names, max_width), strict=True))


def format_class_labels(partition: ClassPartition) -> list[str]:
    """Return `partition.labels`, with the target's name and the levels truncated separately."""
    conditions = [label.removeprefix(partition.outcome_name).split(" ", 2)[1:] for label in partition.labels]
    texts = [text for _, text in conditions]
    levels = dict(zip(texts, style.format_labels(texts, MAX_LEVEL_WIDTH), strict=True))
    level_width = min(MAX_LEVEL_WIDTH, max(map(get_display_width, levels)))
    name = style.format_label(partition.outcome_name, MAX_LABEL_WIDTH - 3 - level_width)
    return [f"{name} {style.escape_text(operator)} {levels[text]}" for operator, text in conditions]


def format_contrast_labels(partition: ClassPartition, code: int) -> tuple[str, str]:
    """Return the labels of the rest and of class `code`."""
    labels = format_class_labels(partition)
    return "the rest" if partition.is_multiclass else labels[1 - code], labels[code]
