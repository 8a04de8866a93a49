"""The data of a fit as a workbook and as CSV, against pandas on the same cells. An argument gives fewer rows."""

import io
import sys
import time
from collections.abc import Callable

import leastwise as lw
from benchmarks.measure import best_times, duration, print_table, verdict
from benchmarks.tables import series
from leastwise.report.exports.registry import export
from leastwise.report.exports.tables import data_table
from leastwise.report.report import Report
from leastwise.study.model import Study
from leastwise.study.tables import describe

GOAL = 2


def main(rows: int) -> None:
    table = lw.Table(series(rows))
    study = Study(source=describe(table), x=("x",), y="y")
    cells = data_table(Report(study, table))

    def row(kind: str, peer: Callable[[io.BytesIO], object]) -> list[str]:
        jobs = [lambda: export(Report(study, table), kind), lambda: peer(io.BytesIO())]
        ours, theirs = best_times(jobs, seconds=5, most=3, clock=time.process_time)
        return [kind, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", verdict(theirs >= GOAL * ours)]

    peers = {
        "workbook": lambda file: cells.to_excel(file, index=False, engine="xlsxwriter"),
        "data": lambda file: cells.to_csv(file, index=False),
    }
    print_table(
        f"Exporting {rows:,} rows of {cells.shape[1]} cells, in processor time (pandas writes the data alone)",
        ["Export", "Leastwise", "`to_excel` or `to_csv`", "Ratio", f"Goal: {GOAL}×"],
        (row(*each) for each in peers.items()),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
