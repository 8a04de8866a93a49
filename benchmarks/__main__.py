"""`python -m benchmarks` prints the tables behind docs/benchmarks.md; `python -m benchmarks NAME…` prints some."""

import os
import subprocess
import sys

NAMES = (
    "solvers",
    "formulas",
    "functions",
    "shapes",
    "peaks",
    "choosing",
    "reading",
    "exports",
    "columns",
    "moves",
    "moves_by_loss",
    "waits",
    "features",
    "batch_waits",
    "wifi",
    "hall",
    "crowding",
    "coverage",
    "counts",
    "coverage_counts",
    "histograms",
    "robust",
    "coverage_robust",
    "answers",
    "pieces",
    "joint",
    "joint_search",
    "coverage_differ",
    "windows",
    "batches",
    "splines",
    "surfaces",
    "fuzz",
)

for name in sys.argv[1:] or NAMES:
    # Each has a process of its own, and one core's worth of BLAS, like its peers.
    one_thread = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=one_thread, check=True)
