import calendar

import numpy as np
import pytest

from leastwise.data.reading.read import read_table
from leastwise.data.table import AmbiguousError
from leastwise.errors import InputError
from leastwise.study.lists import read_list

TOP = """\
"Title","Output, £m"
"CDID","AB12"
"Source dataset ID","QNA"
"PreUnit","£"
"Unit","m"
"Release date","16-10-2024"
"Next release","20 November 2024"
"Important notes",
"""


def listed(years, quarters_from, months_from):
    """For each period, its labels with the time and the value that each stands for."""
    found = {"years": [], "quarters": [], "months": []}
    for year in years:
        found["years"].append((str(year), year, 12 * year))
        for month in range(1, 13):
            start = np.datetime64(f"{year}-{month:02}", "us")
            if year >= quarters_from and month % 3 == 1:
                found["quarters"].append((f"{year} Q{month // 3 + 1}", start, 3 * year + month))
            if year >= months_from:
                found["months"].append((f"{year} {calendar.month_abbr[month].upper()}", start, year + month))
    return found


def down(rows, top=TOP):
    return (top + "".join(f'"{label}","{value}"\n' for label, _, value in rows)).encode()


def across(rows):
    labels, _, values = zip(*rows, strict=True)
    return f"Country,{','.join(labels)}\nUK,{','.join(map(str, values))}\n".encode()


def by_year(rows):
    return down(sorted(rows, key=lambda row: row[0][:4]), "When,Value\n")


@pytest.mark.parametrize("period", ["years", "quarters", "months"])
@pytest.mark.parametrize(
    ("write", "years", "quarters_from", "months_from"),
    [
        (down, range(2015, 2021), 2015, 2018),
        (down, range(1900, 2021), 1950, 1960),
        (down, range(1300, 2021), 2020, 2020),
        (by_year, range(2015, 2021), 2015, 2015),
        (across, range(2018, 2021), 2018, 2018),
    ],
)
def test_one_period_is_asked_for_and_read(write, years, quarters_from, months_from, period):
    periods = listed(years, quarters_from, months_from)
    content = write([row for rows in periods.values() for row in rows])
    with pytest.raises(AmbiguousError, match="years, quarters and months") as doubt:
        read_table(content)
    assert (doubt.value.option, list(doubt.value.choices)) == ("period", list(periods))
    table = read_table(content, period=period)
    _, times, values = zip(*periods[period], strict=True)
    np.testing.assert_array_equal(table.frame.iloc[:, -2], times)
    np.testing.assert_array_equal(table.frame.iloc[:, -1], values)
    assert any(note.startswith(f"Only the {period} were read") for note in table.notes)


@pytest.mark.parametrize("top", [TOP, f"sep=,\n{TOP}"])
def test_the_settings_of_the_ons_are_neither_names_nor_data(top):
    content = down(listed(range(2018, 2021), 2030, 2030)["years"], top)
    table = read_table(content)
    assert table.frame.to_dict("list") == {"Period": [2018, 2019, 2020], "Output, £m": [24216, 24228, 24240]}
    assert read_table(content, **table.reading.model_dump()).frame.equals(table.frame)


def test_a_period_that_the_table_lacks_is_refused():
    periods = listed(range(2018, 2021), 2018, 2030)
    with pytest.raises(InputError, match="no months, only years and quarters"):
        read_table(down(periods["years"] + periods["quarters"]), period="months")


def test_a_series_that_goes_over_to_months_is_read_whole():
    assert len(read_table(b"when,y\n2020 Q1,1\n2020 Q2,2\n2020 JUL,3\n2020 AUG,4\n2020 SEP,5").frame) == 5


@pytest.mark.parametrize("decimal", [".", ","])
def test_a_pasted_list_gets_the_advice_that_suits_its_doubt(decimal):
    with pytest.raises(InputError, match=r"Write dates as 2030-12-31\.$"):
        read_list("01/02/2030\n03/04/2030", decimal, dates=True)
