import numpy as np
import pytest

from ngram2vec.analysis.groups.labels import Categories, check_times, times_of
from ngram2vec.errors import InputError, UsageError


@pytest.mark.parametrize(
    "cells",
    [
        ["1999", "2021.0"],
        ["1999-12-31", "2021-03-04T10:00:00.1234+1000"],
        ["31/12/1999", "3/4/2021 10:15"],
        ["31.12.1999", "4 mars 2021"],
        ["December 31, 1999", "Thu Mar 04 10:15:00 +1100 2021"],
        ["19991231", "20210304"],
        ["12.1999", "03.2021"],
        ["946500000", "1614850000"],
        ["946500000000", "1614850000000"],
        ["c. 1999", "2021Q1"],
        ["Session 54 - 1999", "2021年3月4日"],
    ],
)
def test_dates_as_people_write_them_give_their_year(cells):
    np.testing.assert_equal(times_of([*cells, "", "NA", "undated"]), [1999, 2021, np.nan, np.nan, np.nan])


def test_a_date_without_its_century_is_refused():
    with pytest.raises(InputError, match="3/4/21"):
        check_times(["2020", "3/4/21"], times_of(["2020", "3/4/21"]), "--by date")


def test_periods_are_named_and_in_order():
    found = Categories.of_periods(np.array([1001, 999, np.nan, 980, 1000]), 20)
    assert (found.names, found.codes.tolist()) == (["980-999", "1000-1019"], [1, 0, -1, 0, 1])
    assert Categories.of_periods(np.array([0.3, 0.25]), 0.1).names == ["0.2 to 0.3", "0.3 to 0.4"]


def test_values_are_in_natural_order_whatever_their_case():
    found = Categories.of_values(["wave 10", "Wave  2 ", "wave \uff12.", " "])
    assert (found.names, found.codes.tolist()) == (["Wave 2", "wave 10"], [1, 0, 0, -1])
    assert Categories.of_values(["10", "9.0", "-1"]).names == ["-1", "9", "10"]


def test_groups_are_picked_by_name_by_year_or_by_range():
    cells = ["1801", "1825", "1850", "1990"]
    periods = Categories.of_periods(times_of(cells), 20)
    found = periods.picked([1980, "1800-1819", "1820-1899"], cells, "--by year")
    assert (found.names, found.codes.tolist()) == (["1980-1999", "1800-1819", "1820-1899"], [1, 2, 2, 0])
    with pytest.raises(UsageError, match="overlaps"):
        periods.picked(["1800-1850", "1850"], cells, "--by year")
    with pytest.raises(InputError, match="1980-1999"):
        periods.picked(["1700"], cells, "--by year")
