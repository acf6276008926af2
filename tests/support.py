import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def skip_unless_in_ci(reason):
    """Skips a check on a developer's machine, and fails it in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
