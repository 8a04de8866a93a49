"""Breaks of several dated series on the command line."""

import numpy as np
import pandas as pd

from leastwise.cli import main


def test_the_table_of_series_gives_each_break_its_date(tmp_path):
    days = pd.date_range("2024-01-01", periods=30)
    table = pd.concat(
        pd.DataFrame({"day": own, "shop": shop, "sales": 10 * (own >= step) + np.sin(range(len(own)))})
        for shop, own, step in [("Late", days[8:], "2024-01-20"), ("Early", days, "2024-01-11")]
    )
    table.to_csv(source := tmp_path / "shops.csv", index=False)
    main(["fit", str(source), "--group", "shop", "--model", "levels(2)", "--save-table", str(tmp_path / "all.csv")])
    assert list(pd.read_csv(tmp_path / "all.csv")["break1_date"]) == ["2024-01-19 12:00:00", "2024-01-10 12:00:00"]
