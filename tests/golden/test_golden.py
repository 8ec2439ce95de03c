import io

import pandas as pd
import pytest

from tests.golden.cases import CASES
from tests.golden.pins import COARSE, FINE, differences, lines_of, pin_path, read_pins, record
from tests.golden.tables import FOLDER, TABLES, as_csv

# No fit bears on these, so they are held more closely.
WITHOUT_A_FIT = {"gates", "trends", "on-kinds/compare", "on-kinds/power", "on-kinds/trend"}


@pytest.mark.parametrize("name", TABLES)
def test_the_result_is_as_pinned(name):
    found, pinned = pd.read_csv(io.StringIO(as_csv(name))), pd.read_csv(FOLDER / f"{name}.csv")
    # The engines work in float32, whose rounding differs between processors.
    pd.testing.assert_frame_equal(found, pinned, check_dtype=False, rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in CASES for case in CASES[name]])
def test_the_case_is_as_pinned(name, case):
    tolerance = FINE if name in WITHOUT_A_FIT else COARSE
    wrong = differences(record(CASES[name][case]), read_pins(pin_path(name))[case], tolerance)
    assert not wrong, "\n".join(wrong[:10])


def test_every_pin_has_a_case():
    for name, cases in CASES.items():
        assert list(read_pins(pin_path(name))) == list(cases)


def test_a_pin_allows_for_rounding_and_for_nothing_more():
    assert not differences(["a,0.50001", "> up 3.1%"], ["a,0.5", "> up 3.2%"], FINE)
    for found in ("a,0.51,2", "b,0.5,2", "a,-0.5,2", "a,0.5,3", "a,0.5,"):
        assert differences([found], ["a,0.5,2"], COARSE)
    assert differences(["> up 3.0%"], ["> up 3.2%"], COARSE)


def test_every_row_of_a_long_table_counts():
    table = pd.DataFrame({"rate": 0.5, "verdict": "ok"}, range(90))
    for row in table.index:
        for column, value in (("rate", 0.55), ("verdict", "worse")):
            changed = table.copy()
            changed.loc[row, column] = value
            assert differences(lines_of(changed), lines_of(table), COARSE)
