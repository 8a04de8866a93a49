"""Whether 95% intervals hold the truth 95% of the time, and how the residual checks do.

`python -m benchmarks.coverage 200` uses 200 simulated sets for each row in place of 1,000.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from threadpoolctl import threadpool_limits

from benchmarks.coverage_cases import KINDS, LEAST_SQUARES, OTHER_NORMS, Case, coverage
from benchmarks.coverage_checks import FAULTY, SOUND, alarms
from benchmarks.measure import print_table, verdict

SETS = 1000
GOAL = (0.93, 0.97)
MOST_ALARMS = 0.05


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def coverage_row(case: Case, offered: float, shares: dict[str, list[float]]) -> list[object]:
    cells = [", ".join(map(percent, shares.get(kind, []))) or "not offered" for kind in KINDS]
    met = all(GOAL[0] <= round(share, 9) <= GOAL[1] for column in shares.values() for share in column)
    return [case.name, case.noise, f"{case.n:,}", percent(offered), *cells, verdict(met)]


def main(sets: int = SETS) -> None:
    with ProcessPoolExecutor(2, initializer=threadpool_limits, initargs=(1,)) as pool:
        for title, cases in (("Least squares", LEAST_SQUARES), ("Bootstrap and sandwich", OTHER_NORMS)):
            found = pool.map(partial(coverage, sets=sets), cases)
            print_table(
                f"{title}: % of {sets:,} sets in which a 95% interval holds the truth",
                ["Fit", "Noise", "Rows", "Offered", *KINDS, "Goal: 93 to 97"],
                (coverage_row(case, *outcome) for case, outcome in zip(cases, found, strict=True)),
            )
        print_table(
            f"Checks on sound data: % of {sets:,} sets",
            ["Fit", "Rows", "Any remark", "Outliers suggested", "Goal: remarks in at most 5"],
            (
                [setting.name, f"{setting.n:,}", percent(remarks), percent(outliers), verdict(remarks <= MOST_ALARMS)]
                for setting, (_, remarks, outliers) in zip(
                    SOUND, pool.map(partial(alarms, sets=sets), SOUND), strict=True
                )
            ),
        )
        print_table(
            f"Checks on a line with a fault: % of {sets:,} sets",
            ["Fault", "Rows", "Found", "Another remark"],
            (
                [setting.name, f"{setting.n:,}", percent(found), percent(other)]
                for setting, (found, other, _) in zip(FAULTY, pool.map(partial(alarms, sets=sets), FAULTY), strict=True)
            ),
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
