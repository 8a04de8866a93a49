"""A chart's data from Our World in Data, through owid-catalog."""

import re
from typing import Any

import numpy as np
import pandas as pd

from leastwise.data.grid import check_size
from leastwise.data.header import unique_names
from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.settings import Settings

_ADDRESS = re.compile(
    r"(?:(?:https?://)?(?:www\.)?ourworldindata\.org/grapher/)?"
    r"(?P<name>[a-z0-9][a-z0-9_-]{0,199})(?:\.csv|/)?(?:[?#]\S*)?",
    re.IGNORECASE | re.ASCII,
)
_INDEX_NAMES = {"entities": "Entity", "years": "Year", "dates": "Date"}


def chart_name(text: str) -> str:
    """The chart's name in what was typed. Nothing else of it reaches the network."""
    text = text.strip()[:2000]
    match = _ADDRESS.fullmatch(text if "/" in text else "-".join(text.lower().split()))
    if not match:
        raise InputError(
            "Give a chart's name, such as life-expectancy, or its address, which starts with "
            "ourworldindata.org/grapher/."
        )
    return match["name"]


def fetch_chart(text: str, settings: Settings) -> Table:
    """Download the chart with this name or address: Entity, Year or Date, and its values."""
    name = chart_name(text)
    chart = _download(name, settings)
    check_size(len(chart), chart.shape[1] + 2, settings)
    try:
        return _as_table(name, chart)
    except (ValueError, TypeError, KeyError) as error:
        raise _malformed(name) from error


def _download(name: str, settings: Settings) -> Any:
    try:
        import requests
        from owid.catalog import Client
        from owid.catalog.api.charts import ChartNotFoundError, LicenseError
    except ImportError:
        raise InputError(
            "Our World in Data needs an extra that is not installed: pip install 'leastwise[owid]'."
        ) from None
    try:
        return Client(timeout=settings.owid_timeout, site_url=settings.owid_url.rstrip("/")).charts.fetch(name)
    except ChartNotFoundError:
        message = f"Our World in Data has no chart {name!r}; copy the address from the chart's page."
    except LicenseError:
        message = f"The data of {name!r} are restricted: their owner does not allow them to be downloaded."
    except requests.Timeout:
        message = f"Our World in Data did not answer within {settings.owid_timeout:g} s; try again later."
    except requests.ConnectionError:
        message = "Our World in Data cannot be reached; check the connection. The examples work offline."
    except requests.HTTPError:
        message = f"Our World in Data answered with an error for {name!r}; try again later."
    except Exception as error:  # the client trusts the reply's form, and fails in any way if it is another
        raise _malformed(name) from error
    raise InputError(message)


def _malformed(name: str) -> InputError:
    return InputError(f"The reply for {name!r} is not a chart's data; download the CSV file and open that.")


def _as_table(name: str, chart: Any) -> Table:
    index = [level for level in chart.index.names if level in _INDEX_NAMES]
    about = [chart[column].metadata for column in chart.columns]
    titles = [meta.title or column.replace("_", " ") for column, meta in zip(chart.columns, about, strict=True)]
    names = unique_names([*(_INDEX_NAMES[level] for level in index), *titles])
    columns = [
        *(chart.index.get_level_values(level) for level in index),
        *(chart[key] for key in chart.columns),
    ]
    frame = pd.DataFrame({name: _typed(name, values) for name, values in zip(names, columns, strict=True)})
    if not index or frame.empty or not any(frame[name].dtype.kind == "f" for name in names[len(index) :]):
        raise ValueError("no values")

    producers = dict.fromkeys(origin.producer for meta in about for origin in meta.origins if origin.producer)
    title = str(chart.metadata.title or name)[:200]
    credit = f"Our World in Data, “{title}” (ourworldindata.org/grapher/{name})"
    if producers:
        credit += f", from {'; '.join(producers)[:2000]}"
    units = {name: str(meta.unit)[:200] for name, meta in zip(names[len(index) :], about, strict=True) if meta.unit}
    return Table(frame, name=title, credit=credit, units=units)


def _typed(name: str, column: Any) -> np.ndarray | pd.Categorical:
    values = pd.Series(np.asarray(column))
    if name == "Date":
        return values.to_numpy("M8[D]").astype("M8[us]")
    if values.dtype.kind in "iuf":
        numbers = values.to_numpy(float)
        return np.where(np.isfinite(numbers), numbers, np.nan)
    return pd.Categorical(values.astype("str"))
