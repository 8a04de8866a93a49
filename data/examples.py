"""These are the built-in tables. In each, the first column is x and the second is y."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Final

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from leastwise.data.table import Table
from leastwise.errors import InputError, join

POPULATION: Final = "world-population"
SHORT_POPULATION: Final = "world-population-126"


@dataclass(frozen=True)
class Example:
    title: str
    credit: str
    make: Callable[[], Table]


def load_example(name: str) -> Table:
    if name not in ALL_EXAMPLES:
        raise InputError(f"There is no example {name[:80]!r}; the examples are {join(list(EXAMPLES))}.")
    example = ALL_EXAMPLES[name]
    return replace(example.make(), name=example.title, credit=example.credit)


def brunton_kutz(outlier: bool = False) -> Table:
    y = [0.2, 0.5, 0.3, 3.5 if outlier else 0.5, 1.0, 1.5, 1.8, 2.0, 2.3, 2.2]
    return _table({"x": np.arange(1, 11), "y": y})


def gas_turbine() -> Table:
    fuel = [1.0, 2.3, 2.9, 4.0, 4.9, 5.8, 6.5, 7.7, 8.4, 9.0]
    power = [2.0, 4.4, 5.4, 7.5, 9.1, 10.8, 12.3, 14.3, 15.8, 16.8]
    return _table({"Fuel flow rate": fuel, "Power generated": power})


def falling_object(
    y0: float = 50, v0: float = 2, g: float = 9.81, noise: float = 0.2, samples: int = 31, seed: int = 0
) -> Table:
    """Return y0 + v0·t - g·t²/2 plus normal noise, at evenly spaced times from 0 to 3 s."""
    t = 3 * np.arange(samples) / max(samples - 1, 1)
    y = y0 + v0 * t - g * t**2 / 2 + noise * np.random.RandomState(seed).randn(samples)
    return _table({"Time": t, "Height": y}, {"Time": "s", "Height": "m"})


def thermistor() -> Table:
    """Return the voltage across a 10 kΩ thermistor with B = 3950 K, in series with 10 kΩ on 3.3 V, to 0.1 mV."""
    celsius = np.arange(-20, 101, 2)
    ratio = np.exp(3950 * (1 / (celsius + 273.15) - 1 / 298.15))
    columns = {"Voltage": (3.3 * ratio / (1 + ratio)).round(4), "Temperature": celsius}
    return _table(columns, {"Voltage": "V", "Temperature": "°C"})


def noisy_parabola() -> Table:
    """Return x²/2 + x + 2 plus standard normal noise, at 100 uniform x from -3 to 3."""
    random = np.random.RandomState(6020)
    x = 6 * random.rand(100) - 3
    return _table({"x": x, "y": x**2 / 2 + x + 2 + random.randn(100)})


def aliased_sine(jitter: float = 0) -> Table:
    """Return 2·sin(3x) + x + 1 at the whole x from 1 to 9, each moved at random by up to `jitter`."""
    x = np.arange(1, 10) + jitter * np.random.RandomState(0).uniform(-1, 1, 9)
    return _table({"x": x, "y": 2 * np.sin(3 * x) + x + 1})


def pendulum() -> Table:
    """Return the time of ten swings at eight lengths, for g = 9.81, each timed four times with an error of 0.25 s."""
    length = np.arange(2, 10) * 15 / 100
    times = 20 * np.pi * np.sqrt(length / 9.81) + 0.25 * np.random.RandomState(3).randn(4, 8)
    runs = {f"Run {number}": run.round(2) for number, run in enumerate(times, 1)}
    return _table({"Length": length, **runs}, {"Length": "m", **dict.fromkeys(runs, "s")})


def decay_counts() -> Table:
    """Return Poisson counts about 80·exp(-t/25) + 1.5, in intervals of 5 s."""
    t = np.arange(0, 180, 5)
    return _table({"Time": t, "Counts": np.random.RandomState(4).poisson(80 * np.exp(-t / 25) + 1.5)}, {"Time": "s"})


def lifetimes() -> Table:
    """Return decays with a mean life of 2.2 µs among some chance events, as a counter sees them from 0.5 to 15 µs."""
    random = np.random.RandomState(5)
    times = random.permutation(np.append(random.exponential(2.2, 900), random.uniform(0, 15, 90))).round(3)
    seen = times[(times > 0.5) & (times < 15)]
    return _table({"Event": np.arange(1, len(seen) + 1), "Lifetime": seen}, {"Lifetime": "µs"})


def germination() -> Table:
    """Return how many of some seeds sprout, each with the chance 1 / (1 + (6 / soaking)^2.5)."""
    hours, sown = np.array([0, 1, 2, 4, 6, 9, 12, 18, 24]), np.array([40, 40, 38, 40, 36, 40, 39, 40, 30])
    sprouted = np.random.RandomState(2).binomial(sown, hours**2.5 / (hours**2.5 + 6**2.5))
    return _table({"Soaking": hours, "Sprouted": sprouted, "Sown": sown}, {"Soaking": "h"})


def heart_rate() -> Table:
    """Return a heart rate that rises in a run, peaks on a hill and recovers, read at uneven times that can be tied."""
    random = np.random.RandomState(7)
    t = np.sort(random.uniform(0, 40, 120)).round(1)
    running = 1 / (1 + np.exp(-(t - 6) / 1.3)) / (1 + np.exp((t - 29) / 2.2))
    rate = 72 + 68 * running + 24 * np.exp(-(((t - 18) / 2.6) ** 2)) + 4 * random.randn(120)
    return _table({"Time": t, "Heart rate": rate.round()}, {"Time": "min", "Heart rate": "bpm"})


def process_yield() -> Table:
    """Return a yield that is a quadratic in temperature and pressure, highest at 172 °C and 32 bar, on a 7 × 6 grid."""
    heat, pressure = (each.ravel() for each in np.meshgrid(np.arange(140, 201, 10), np.arange(10, 51, 8)))
    u, v = (heat - 172) / 30, (pressure - 32) / 20
    share = 86 - 14 * u**2 - 9 * v**2 - 8 * u * v + 1.2 * np.random.RandomState(1).randn(42)
    units = {"Temperature": "°C", "Yield": "%", "Pressure": "bar"}
    return _table({"Temperature": heat, "Yield": share.round(1), "Pressure": pressure}, units)


def laser_spot() -> Table:
    """Return a Gaussian spot with standard deviations of 0.9 and 0.45 mm, turned by 30°, on a 17 × 15 grid."""
    across, up = (each.ravel() for each in np.meshgrid(np.arange(17) * 3 / 10, np.arange(15) * 3 / 10))
    turned = (across - 2.5 + 1j * (up - 2)) * np.exp(-1j * np.pi / 6)
    light = 12 + 200 * np.exp(-((turned.real / 0.9) ** 2 + (turned.imag / 0.45) ** 2) / 2)
    light += 4 * np.random.RandomState(2).randn(255)
    return _table({"Across": across, "Intensity": light.round(1), "Up": up}, {"Across": "mm", "Up": "mm"})


def fish() -> Table:
    """Return masses of 0.012·length³, with a scatter of 12% of that."""
    random = np.random.RandomState(1)
    length = np.sort(random.uniform(6, 48, 45)).round(1)
    mass = (0.012 * length**3 * (1 + 0.12 * random.randn(45))).round(1)
    return _table({"Length": length, "Mass": mass}, {"Length": "cm", "Mass": "g"})


def cooling() -> Table:
    """Return 21 + 64·exp(-t/12) with noise. The probe is lifted for six minutes, and three readings drop out."""
    t = np.arange(41)
    excess = 64 * np.exp(-t / 12) * np.where((t >= 8) & (t <= 13), 0.25, 1)
    y = 21 + excess + 0.4 * np.random.RandomState(2).randn(41)
    y[[3, 24, 33]] = 0
    return _table({"Time": t, "Temperature": y.round(1)}, {"Time": "min", "Temperature": "°C"})


def seedlings() -> Table:
    """Return the heights of seedlings that sprout on day 3, and then grow 0.9, 1.4 or 1.5 cm a day by their light."""
    days, light = np.tile(np.arange(0, 21, 2), 3), np.repeat(["Shade", "Window", "Lamp"], 11)
    height = np.repeat([0.9, 1.4, 1.5], 11) * np.maximum(days - 3, 0)
    height += 0.5 * (height > 0) * np.random.RandomState(6).randn(33)
    table = _table({"Day": days, "Height": height.round(1)}, {"Height": "cm"})
    return table.with_columns({"Light": pd.Categorical(light)})


def standard_curve() -> Table:
    """Return eight standards and seven samples in duplicate. The samples' concentrations are left empty."""
    standards = {f"Standard {j + 1}": (2.5**j * 2, 1) for j in range(8)}
    samples = {"Serum A": (42, 1), "Serum B": (155, 1), "Serum C": (900, 10), "Serum D": (3100, 10), "Control": (80, 1)}
    samples |= {"Serum E": (2600, 1), "Serum F": (1_000_000, 1)}
    known, dilutions = np.repeat([*standards.values(), *samples.values()], 2, axis=0).T
    absorbance = 0.06 + 2.4 / (1 + (120 * dilutions / known) ** 1.1) + 0.02 * np.random.RandomState(2).randn(len(known))
    absorbance[-2:] += 0.1
    known[2 * len(standards) :] = np.nan
    table = _table({"Concentration": known.round(1), "Absorbance": absorbance.round(3)}, {"Concentration": "pg/mL"})
    return table.with_columns({"Sample": pd.Categorical(np.repeat([*standards, *samples], 2)), "Dilution": dilutions})


def reaction() -> Table:
    """Return 2·exp(-k·t) with noise, for k = 0.01·exp(0.06·T) at ten temperatures. One run broke off at its start."""
    t, degrees = np.tile(np.arange(0, 44, 4), 10), np.repeat(np.arange(5, 55, 5), 11)
    y = 2 * np.exp(-0.01 * np.exp(0.06 * degrees) * t) + 0.03 * np.random.RandomState(1).randn(110)
    kept = (degrees != 35) | (t == 0)
    table = _table({"Time": t[kept], "Reactant": y[kept].round(3)}, {"Time": "min", "Reactant": "mM"})
    return table.with_columns({"Temperature": pd.Categorical([f"{each} °C" for each in degrees[kept]])})


def spectrum() -> Table:
    """Return five Lorentzian lines on a sloping baseline, with noise. The third is a shoulder of the second."""
    shift = np.arange(900, 1800, 2)
    lines = [(1002, 14, 310), (1330, 46, 520), (1378, 38, 210), (1585, 30, 640), (1622, 22, 170)]
    y = sum(height / (1 + 4 * ((shift - centre) / width) ** 2) for centre, width, height in lines) + 0.08 * shift + 40
    y += 7 * np.random.RandomState(3).randn(len(shift))
    return _table({"Raman shift": shift, "Intensity": np.round(y, 1)}, {"Raman shift": "1/cm"})


def treated_and_control() -> Table:
    """Return a response from 5 to 100, half way up at a dose of 12, or of 40 when treated. One well in 48 is lost."""
    dose, random = np.array([0.3, 1, 3, 10, 30, 100, 300, 1000]), np.random.RandomState(7)
    columns: dict[str, np.ndarray] = {}
    for name, half in [("Control", 12), ("Treated", 40)]:
        wells = 5 + 95 / (1 + (half / dose) ** 1.2) + 4 * random.randn(3, len(dose))
        columns |= {f"{name} {number}": well.round(1) for number, well in enumerate(wells, 1)}
    columns["Treated 3"][1] = np.nan
    return _table({"Dose": dose, **columns}, {"Dose": "nM", **dict.fromkeys(columns, "%")})


def electricity() -> Table:
    """Return a daily use of 310 kWh, with 21 more for each degree below 12 °C and 34 for each above 21 °C."""
    random = np.random.RandomState(4)
    outside = np.sort(random.uniform(-4, 31, 70)).round(1)
    used = 310 + 21 * np.maximum(12 - outside, 0) + 34 * np.maximum(outside - 21, 0) + 22 * random.randn(70)
    return _table({"Outside": outside, "Electricity": used.round()}, {"Outside": "°C", "Electricity": "kWh"})


def leak() -> Table:
    """Return a daily use of 420 L of water, which is 560 L from 12 February and 380 L from 20 March."""
    days = pd.date_range("2024-01-01", "2024-04-30")
    usual = np.select([days >= "2024-03-20", days >= "2024-02-12"], [380, 560], 420)
    water = (usual + 55 * np.random.RandomState(1).randn(len(days))).round()
    return Table(pd.DataFrame({"Date": days, "Water": water}), units={"Water": "L"})


def world_population(short: bool = False) -> Table:
    years, people = np.array([pair.split(":") for pair in _PEOPLE_BY_YEAR.split()], dtype=float).T
    kept = (not short) | (years % 10 == 0) | (years > 1950)
    return _table({"Year": years[kept], "Population": people[kept]}, {"Population": "people"})


def _table(columns: Mapping[str, ArrayLike], units: Mapping[str, str] | None = None) -> Table:
    return Table(pd.DataFrame(columns, dtype=float), units=units or {})


_BRUNTON_KUTZ = "Brunton and Kutz, Data-Driven Science and Engineering, 2nd ed. (2022), section 4.1"
_OUR_WORLD_IN_DATA = (
    "Our World in Data, “Population” (ourworldindata.org/grapher/population), from HYDE (2023), "
    "Gapminder (2022) and UN WPP (2024); CC BY"
)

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
    "pendulum": Example(
        "Pendulum, with replicates", "Simulated: ten swings, timed four times at each length", pendulum
    ),
    "decay-counts": Example("Decay, as counts", "Simulated: Poisson counts about 80·exp(−t/25) + 1.5", decay_counts),
    "lifetimes": Example("Lifetimes, as a histogram", "Simulated: a mean life of 2.2 µs, over a background", lifetimes),
    "germination": Example("Germination, as k of n", "Simulated: half of the seeds sprout after 6 h", germination),
    "fish": Example("Fish, with relative scatter", "Simulated: 0.012·length³, give or take 12%", fish),
    "seedlings": Example("Seedlings, with filters", "Simulated: steady growth from day 3, in three lights", seedlings),
    "cooling": Example("Cooling, with wrong readings", "Simulated: 21 + 64·exp(−t/12), with nine faults", cooling),
    "standard-curve": Example(
        "Standard curve, with unknowns", "Simulated: an assay in duplicate, half way up at 120 pg/mL", standard_curve
    ),
    "reaction": Example("Reaction, at ten temperatures", "Simulated: 2·exp(−k·t), with k = 0.01·exp(0.06·T)", reaction),
    "treated-control": Example(
        "Treated and control", "Simulated: in triplicate, half way up at 12 nM and at 40 nM", treated_and_control
    ),
    "electricity": Example(
        "Electricity, in joined lines", "Simulated: heating below 12 °C, and cooling above 21 °C", electricity
    ),
    "leak": Example("A leak, in steps", "Simulated: it begins on 12 February, and is mended on 20 March", leak),
    "heart-rate": Example("Heart rate, as a spline", "Simulated: a run with one hill, and a recovery", heart_rate),
    "yield": Example("Yield, as a surface", "Simulated: a quadratic, highest at 172 °C and 32 bar", process_yield),
    "laser-spot": Example("Laser spot, as a map", "Simulated: σ of 0.9 and 0.45 mm, turned by 30°", laser_spot),
    "spectrum": Example("Spectrum, with five peaks", "Simulated: five Lorentzian lines on a slope", spectrum),
    "thermistor": Example("Thermistor, to a tolerance", "Computed: B = 3950 K, in a divider on 3.3 V", thermistor),
    POPULATION: Example("World population", _OUR_WORLD_IN_DATA, world_population),
}
"""These are the examples that a new study is offered."""

ALL_EXAMPLES: Mapping[str, Example] = {
    **EXAMPLES,
    SHORT_POPULATION: Example(
        "World population (126 of 261 years)",
        f"{_OUR_WORLD_IN_DATA}. This shorter series has only every tenth year from 1800 to 1950",
        partial(world_population, short=True),
    ),
}
"""Stored studies name their example and mark its rows by number, so rows that were once released stay available."""

# year:people
_PEOPLE_BY_YEAR = """
-10000:4501152 -9000:5687125 -8000:7314623 -7000:9651703 -6000:13278309 -5000:19155698 -4000:28859174 -3000:44577880
-2000:72685064 -1000:110530464 0:232268832 100:237052192 200:240762160 300:227702848 400:241697008 500:253395808
600:271638944 700:278346080 800:285870176 900:311142688 1000:323462624 1100:397889888 1200:444653984 1300:456248096
1400:442309216 1500:503051104 1600:516147616 1700:595456896 1710:617975872 1720:648184768 1730:670899968 1740:702227776
1750:753279296 1760:788254976 1770:827951488 1780:900945152 1790:942261696 1800:983104755 1801:986464967 1802:989864750
1803:993304404 1804:996784263 1805:1000304675 1806:1003866016 1807:1007468698 1808:1011113144 1809:1014799822
1810:1020150076 1811:1025557675 1812:1031616616 1813:1038342722 1814:1045238421 1815:1052307852 1816:1059555372
1817:1066985519 1818:1074603043 1819:1082114553 1820:1089507052 1821:1096534977 1822:1103392066 1823:1110594705
1824:1117897019 1825:1125304048 1826:1132861806 1827:1140524282 1828:1148292956 1829:1155618460 1830:1162497339
1831:1168886301 1832:1174792985 1833:1180213555 1834:1185694036 1835:1191237685 1836:1196838401 1837:1202503348
1838:1208233715 1839:1213934891 1840:1219617217 1841:1225283810 1842:1230929323 1843:1236555463 1844:1242258939
1845:1248042343 1846:1253907423 1847:1259855932 1848:1265889730 1849:1271136843 1850:1275602897 1851:1278768180
1852:1281158448 1853:1282781891 1854:1284514999 1855:1286359120 1856:1288315736 1857:1290386388 1858:1292572700
1859:1295121860 1860:1298027373 1861:1301279942 1862:1304883100 1863:1308825538 1864:1312850777 1865:1316952210
1866:1321129252 1867:1325389634 1868:1329732282 1869:1334654211 1870:1340168478 1871:1346202715 1872:1352896118
1873:1360163018 1874:1367501771 1875:1374940414 1876:1382459121 1877:1390028839 1878:1397666358 1879:1405838237
1880:1414583216 1881:1423919001 1882:1433850986 1883:1444371648 1884:1455021634 1885:1465857041 1886:1476798447
1887:1487893376 1888:1499115427 1889:1510109709 1890:1520891633 1891:1531425085 1892:1541712153 1893:1551756342
1894:1561938512 1895:1572272041 1896:1582693744 1897:1593261169 1898:1603953574 1899:1615300901 1900:1627273655
1901:1639887187 1902:1653151632 1903:1667064512 1904:1681154888 1905:1695427510 1906:1709887300 1907:1724558347
1908:1739441480 1909:1753729257 1910:1767417985 1911:1780422213 1912:1792912374 1913:1804803374 1914:1816884694
1915:1829102909 1916:1841395693 1917:1853777065 1918:1866778878 1919:1880624916 1920:1895426673 1921:1910916276
1922:1927207651 1923:1944216846 1924:1961489200 1925:1979027667 1926:1996813608 1927:2014848732 1928:2033160306
1929:2052125441 1930:2071786711 1931:2092158599 1932:2113215566 1933:2134919626 1934:2156892673 1935:2179140887
1936:2201762907 1937:2224730578 1938:2248127325 1939:2270675197 1940:2291979566 1941:2312098978 1942:2331135363
1943:2349014611 1944:2366918849 1945:2384671779 1946:2402301767 1947:2421291820 1948:2441897177 1949:2467923023
1950:2493092852 1951:2536927034 1952:2584086340 1953:2634106241 1954:2685894857 1955:2740213796 1956:2795409991
1957:2852618331 1958:2911249671 1959:2965950350 1960:3015470889 1961:3064869675 1962:3123374312 1963:3192807826
1964:3264487343 1965:3334533710 1966:3404041131 1967:3473412877 1968:3545187246 1969:3619491581 1970:3694683794
1971:3769847867 1972:3844917684 1973:3920805041 1974:3996416100 1975:4070735279 1976:4144246382 1977:4217863796
1978:4292097499 1979:4368539520 1980:4447606240 1981:4528777306 1982:4612673415 1983:4697327573 1984:4782175518
1985:4868943457 1986:4958072839 1987:5049746390 1988:5141992540 1989:5234431736 1990:5327803106 1991:5418735886
1992:5505989815 1993:5591544802 1994:5675551258 1995:5758878977 1996:5842055730 1997:5924787819 1998:6007066691
1999:6089006328 2000:6171702992 2001:6254936464 2002:6337730343 2003:6420361633 2004:6503377774 2005:6586970132
2006:6671452019 2007:6757308776 2008:6844457659 2009:6932766416 2010:7021732143 2011:7110923773 2012:7201202478
2013:7291793585 2014:7381616239 2015:7470491876 2016:7558554527 2017:7645617952 2018:7729902779 2019:7811293699
2020:7887001289 2021:7954448387 2022:8021407196 2023:8091734933
"""
