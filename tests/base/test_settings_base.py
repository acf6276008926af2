import pytest

import featsel_core as fs


@pytest.mark.parametrize("part", [{1: 2}, 3, "bic", {"criterion": 1}])
def test_settings_part_of_wrong_type_raises_input_error(part):
    with pytest.raises(fs.InputError, match=r"stepwise|criterion"):
        fs.Settings(stepwise=part)
