"""Reading tables: time beside pandas.read_csv, and how time and memory grow with the file."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.measure import best_times, duration, print_table, verdict
from leastwise.data.reading.read import read_table

# Timing noise, and caches that a small file fits in, allow this much more per byte.
GROWTH_ALLOWED = 1.25
UNTIDY_GOALS = dict.fromkeys(["decimal commas", "NA here and there", "every cell in quotes"], 1.5)

# Run in a fresh process. It prints the best time, and the peak memory beyond that of a first, tiny read.
MEASURE = """
import sys, time
from pathlib import Path
from leastwise.data.reading.read import read_table

def status(field):
    return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

def timed():
    start = time.perf_counter()
    read_table(sys.argv[1])
    return time.perf_counter() - start

read_table(b"x,y\\n1,2\\n2,3")
before = status("VmRSS:")
first = timed()
peak = status("VmHWM:") - before
print(min(first, timed(), timed()), peak)
"""


def as_csv(**columns: object) -> bytes:
    file = io.BytesIO()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), file, options)
    return ",".join(columns).encode() + b"\n" + file.getvalue()


def clean(rows: int, decimals: int = 4) -> bytes:
    y, z = np.random.default_rng().normal(size=(2, rows)).round(decimals)
    return as_csv(x=np.arange(rows) / 4, y=y, z=z)


def dated(rows: int, pattern: str) -> bytes:
    moments = pa.array(np.datetime64("2024-01-01", "s") + 7 * np.arange(rows))
    return as_csv(time=pc.strftime(moments, pattern), y=np.random.default_rng().normal(size=rows).round(4))


def european(rows: int) -> bytes:
    return clean(rows).replace(b",", b";").replace(b".", b",")


def untidy_files(rows: int) -> Iterator[tuple[str, bytes, dict[str, object]]]:
    """What each file is, its bytes, and what pandas must be told to read it."""
    plain = clean(rows)
    middle = plain.index(b"\n", len(plain) // 2)
    yield "Windows line ends", plain.replace(b"\n", b"\r\n"), {}
    yield "blanks between cells", plain.replace(b",", b"  "), {"sep": r"\s+"}
    yield "decimal commas", european(rows), {"sep": ";", "decimal": ","}
    yield "ISO timestamps", dated(rows, "%Y-%m-%d %H:%M:%S"), {"parse_dates": ["time"]}
    day_first = "%d/%m/%Y %H:%M:%S"
    yield "day-first timestamps", dated(rows, day_first), {"parse_dates": ["time"], "date_format": day_first}
    yield "one bad cell", plain[:middle] + b"\n1,<0.01,2" + plain[middle:], {"na_values": ["<0.01"]}
    yield "NA here and there", plain.replace(b"00,", b"00,NA,0\n1,"), {}
    yield "a title and a footer", b"Run 7\n\n" + plain + b"\nEnd of run\n", {"skiprows": 2, "nrows": rows}
    yield "every cell in quotes", b'"' + plain.replace(b",", b'","').replace(b"\n", b'"\n"')[:-1], {}


def compare(label: str, data: bytes, options: dict[str, object], goal: float | None) -> list[str]:
    jobs = [partial(read_table, data), lambda: pd.read_csv(io.BytesIO(data), **options)]
    if len(jobs[0]().frame) != len(jobs[1]()):
        raise AssertionError(f"{label}: the two readers found different numbers of rows")
    ours, theirs = best_times(jobs, seconds=5, most=9)
    judged = [f"at most {goal}×", verdict(ours <= goal * theirs)] if goal else ["none", ""]
    return [label, duration(ours), duration(theirs), f"{ours / theirs:.2f}×", *judged]


def speed(rows: int) -> Iterator[list[str]]:
    yield compare("clean, 4 decimals", clean(rows), {}, 1.5)
    yield compare("clean, 15 decimals", clean(rows, 15), {}, 1.5)
    threads = pa.cpu_count()
    pa.set_cpu_count(1)
    yield compare("clean, 4 decimals, one thread", clean(rows), {}, 1.5)
    pa.set_cpu_count(threads)
    for label, data, options in untidy_files(rows):
        yield compare(label, data, options, UNTIDY_GOALS.get(label))
    yield compare("clean, 100 rows only", clean(100), {}, None)


def growth(label: str, make: Callable[[int], bytes]) -> Iterator[list[str]]:
    smallest = None
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10**5, 10**6, 5 * 10**6):
            path = Path(folder, "table.csv")
            size = path.write_bytes(make(rows))
            reply = subprocess.run([sys.executable, "-c", MEASURE, path], capture_output=True, check=True)
            seconds, peak = map(float, reply.stdout.split())
            per_byte = np.array([seconds, peak]) / size
            smallest = per_byte if smallest is None else smallest
            ratios = per_byte / smallest
            sizes = [f"{rows:,}", f"{size / 1e6:.0f} MB", duration(seconds), f"{peak / 1e6:.0f} MB"]
            met = verdict(ratios.max() <= GROWTH_ALLOWED)
            yield [label, *sizes, *(f"{ratio:.2f}×" for ratio in ratios), f"at most {GROWTH_ALLOWED}×", met]


def main() -> None:
    print_table(
        f"Reading a million rows on {pa.cpu_count()} cores (pandas uses one, and is told the format)",
        ["File", "Leastwise", "pandas.read_csv", "Time ÷ pandas", "Goal", ""],
        speed(10**6),
    )
    if sys.platform != "linux":
        print("\nPeak memory is measured on Linux only.")
        return
    files = {"clean": clean, "decimal commas": european, "timestamps": partial(dated, pattern="%d.%m.%Y %H:%M:%S")}
    print_table(
        "Growth with the file (per byte, against 100,000 rows)",
        ["File", "Rows", "Size", "Time", "Peak memory", "Time per byte", "Memory per byte", "Goal", ""],
        (row for label, make in files.items() for row in growth(label, make)),
    )


if __name__ == "__main__":
    main()
