"""The tables that the benchmarks of the pages use."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def series(rows: int, seed: int | None = None) -> pd.DataFrame:
    """A noisy line over x from 0 to 10."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, rows))
    return pd.DataFrame({"x": x.round(6), "y": rng.normal(1 + 2 * x, 2).round(5)})


def as_csv(frame: pd.DataFrame) -> bytes:
    content = io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), content)
    return content.getvalue()
