"""The built-in tables. In each, the first column is x and the second is y."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from leastwise.data.table import Table
from leastwise.errors import InputError, join


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    make: Callable[[], Table]


def load_example(name: str) -> Table:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name[:80]!r}; the examples are {join(list(EXAMPLES))}.")
    return EXAMPLES[name].make()


def brunton_kutz(outlier: bool = False) -> Table:
    y = [0.2, 0.5, 0.3, 3.5 if outlier else 0.5, 1.0, 1.5, 1.8, 2.0, 2.3, 2.2]
    return _table("brunton-kutz-outlier" if outlier else "brunton-kutz", {"x": np.arange(1, 11), "y": y})


def gas_turbine() -> Table:
    fuel = [1.0, 2.3, 2.9, 4.0, 4.9, 5.8, 6.5, 7.7, 8.4, 9.0]
    power = [2.0, 4.4, 5.4, 7.5, 9.1, 10.8, 12.3, 14.3, 15.8, 16.8]
    return _table("gas-turbine", {"Fuel flow rate": fuel, "Power generated": power})


def falling_object(
    y0: float = 50, v0: float = 2, g: float = 9.81, noise: float = 0.2, samples: int = 31, seed: int = 0
) -> Table:
    """y0 + v0·t - g·t²/2 plus normal noise, at evenly spaced times from 0 to 3 s."""
    t = 3 * np.arange(samples) / max(samples - 1, 1)
    y = y0 + v0 * t - g * t**2 / 2 + noise * np.random.RandomState(seed).randn(samples)
    return _table("falling-object", {"Time": t, "Height": y}, {"Time": "s", "Height": "m"})


def noisy_parabola(noise: float = 1, samples: int = 100, seed: int = 6020) -> Table:
    """x²/2 + x + 2 plus normal noise, at uniform x from -3 to 3."""
    random = np.random.RandomState(seed)
    x = 6 * random.rand(samples) - 3
    return _table("noisy-parabola", {"x": x, "y": x**2 / 2 + x + 2 + noise * random.randn(samples)})


def aliased_sine(samples: int = 9, noise: float = 0, jitter: float = 0, seed: int = 0) -> Table:
    """2·sin(3x) + x + 1 at evenly spaced x from 1 to 9, each moved at random by up to `jitter`."""
    random = np.random.RandomState(seed)
    x = np.linspace(1, 9, samples) + jitter * random.uniform(-1, 1, samples)
    return _table("aliased-sine", {"x": x, "y": 2 * np.sin(3 * x) + x + 1 + noise * random.randn(samples)})


def world_population() -> Table:
    years, people = np.array([pair.split(":") for pair in _POPULATION.split()], dtype=float).T
    return _table("world-population", {"Year": years, "Population": people}, {"Population": "people"})


def _table(name: str, columns: Mapping[str, ArrayLike], units: Mapping[str, str] | None = None) -> Table:
    example = EXAMPLES[name]
    frame = pd.DataFrame(columns, dtype=float)
    return Table(frame, name=example.title, credit=example.credit, units=units or {})


_BRUNTON_KUTZ = "Brunton and Kutz, Data-Driven Science and Engineering, 2nd ed. (2022), section 4.1"

EXAMPLES: Mapping[str, Example] = {
    "brunton-kutz": Example("Brunton–Kutz points", _BRUNTON_KUTZ, brunton_kutz),
    "brunton-kutz-outlier": Example(
        "Brunton–Kutz points with an outlier", _BRUNTON_KUTZ, partial(brunton_kutz, outlier=True)
    ),
    "gas-turbine": Example(
        "Gas turbine",
        "Seborg, Edgar, Mellichamp and Doyle, Process Dynamics and Control, 3rd ed., example 6.1",
        gas_turbine,
    ),
    "falling-object": Example("Falling object", "Simulated: y0 + v0·t − g·t²/2 with noise", falling_object),
    "noisy-parabola": Example("Noisy parabola", "Simulated: x²/2 + x + 2 with noise", noisy_parabola),
    "aliased-sine": Example("Aliased sine", "Simulated: 2·sin(3x) + x + 1", aliased_sine),
    "world-population": Example(
        "World population",
        "Our World in Data, “Population” (ourworldindata.org/grapher/population), from HYDE (2023), "
        "Gapminder (2022) and UN WPP (2024); CC BY",
        world_population,
    ),
}

# year:people; between 1800 and 1950, every tenth year of the source.
_POPULATION = """
-10000:4501152 -9000:5687125 -8000:7314623 -7000:9651703 -6000:13278309 -5000:19155698 -4000:28859174
-3000:44577880 -2000:72685064 -1000:110530464 0:232268832 100:237052192 200:240762160 300:227702848
400:241697008 500:253395808 600:271638944 700:278346080 800:285870176 900:311142688 1000:323462624
1100:397889888 1200:444653984 1300:456248096 1400:442309216 1500:503051104 1600:516147616 1700:595456896
1710:617975872 1720:648184768 1730:670899968 1740:702227776 1750:753279296 1760:788254976 1770:827951488
1780:900945152 1790:942261696 1800:983104755 1810:1020150076 1820:1089507052 1830:1162497339 1840:1219617217
1850:1275602897 1860:1298027373 1870:1340168478 1880:1414583216 1890:1520891633 1900:1627273655
1910:1767417985 1920:1895426673 1930:2071786711 1940:2291979566 1950:2493092852 1951:2536927034
1952:2584086340 1953:2634106241 1954:2685894857 1955:2740213796 1956:2795409991 1957:2852618331
1958:2911249671 1959:2965950350 1960:3015470889 1961:3064869675 1962:3123374312 1963:3192807826
1964:3264487343 1965:3334533710 1966:3404041131 1967:3473412877 1968:3545187246 1969:3619491581
1970:3694683794 1971:3769847867 1972:3844917684 1973:3920805041 1974:3996416100 1975:4070735279
1976:4144246382 1977:4217863796 1978:4292097499 1979:4368539520 1980:4447606240 1981:4528777306
1982:4612673415 1983:4697327573 1984:4782175518 1985:4868943457 1986:4958072839 1987:5049746390
1988:5141992540 1989:5234431736 1990:5327803106 1991:5418735886 1992:5505989815 1993:5591544802
1994:5675551258 1995:5758878977 1996:5842055730 1997:5924787819 1998:6007066691 1999:6089006328
2000:6171702992 2001:6254936464 2002:6337730343 2003:6420361633 2004:6503377774 2005:6586970132
2006:6671452019 2007:6757308776 2008:6844457659 2009:6932766416 2010:7021732143 2011:7110923773
2012:7201202478 2013:7291793585 2014:7381616239 2015:7470491876 2016:7558554527 2017:7645617952
2018:7729902779 2019:7811293699 2020:7887001289 2021:7954448387 2022:8021407196 2023:8091734933
"""
