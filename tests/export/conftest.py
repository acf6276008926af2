import pytest

import featsel_core as fs
from tests.export.special_characters import TARGET, create_special_frame


@pytest.fixture(scope="session")
def special_analysis():
    return fs.Analysis(fs.prepare(create_special_frame(), TARGET), name="<i>odd</i>.csv")
