"""The named models. A new one is one entry here: the search needs nothing but its formula."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from leastwise.errors import InputError
from leastwise.fitting.models.base import Model, letters, register
from leastwise.fitting.models.log_line import log_line
from leastwise.fitting.models.usual import UsualQuantity, width

_IN_KELVIN = "with x in kelvin"
_DEGREES = re.compile(
    r"(?:[°º]|deg(?:rees?)?)?\s*(?:c|celsius|(?P<fahrenheit>f|fahrenheit))|℃|(?P<sign>℉)", re.IGNORECASE
)


@register
@dataclass(frozen=True, kw_only=True)
class NamedModel(Model):
    """A formula in x that has a name. Amplitudes of peaks and waves are named A…, and the places of peaks mu…"""

    formula: str
    usual: tuple[UsualQuantity, ...] = ()

    place = 2

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return list(CATALOGUE.values())

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        # Five parameters for one rise are fitted only when they are asked for.
        return [model for model in cls.offered() if model.name != "5pl"]

    @classmethod
    def read(cls, text: str) -> Model | None:
        return CATALOGUE["dose-response"] if letters(text) == "4pl" else super().read(text)

    def expression(self, predictors: Sequence[str]) -> str:
        return self.formula

    def check_units(self, x_units: Sequence[str]) -> None:
        for unit in x_units if any(_IN_KELVIN in meaning for meaning in self.meanings.values()) else ():
            if scale := _DEGREES.fullmatch(unit):
                kelvin = "(T + 459.67)/1.8" if scale["fahrenheit"] or scale["sign"] else "T + 273.15"
                raise InputError(
                    f"The {self.title} model needs x in kelvin, and it is in {unit}. Take a new column such as "
                    f"{kelvin} for x."
                )

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return self.usual or super().quantities(predictors)

    @property
    def linearized(self) -> Model | None:
        return log_line(self.formula)

    @property
    def is_chance(self) -> bool:
        return self.group == _CHANCES

    @property
    def heights(self) -> tuple[str, ...]:
        return tuple(name for name in self.meanings if name[0] == "A" and self.group in ("Peaks", "Waves"))

    @property
    def centres(self) -> tuple[str, ...]:
        return tuple(name for name in self.meanings if name.startswith("mu"))

    @property
    def x_values(self) -> tuple[str, ...]:
        return tuple(name for name in self.meanings if name in ("x0", "EC50", "Km")) + self.centres


def _group(group: str, *entries: tuple[Any, ...]) -> dict[str, NamedModel]:
    """Return models from their entries: a name, a title, a formula, the parameters' meanings, and any quantities."""
    return {
        name: NamedModel(name, title, group, meanings, formula=text, usual=tuple(usual))
        for name, title, text, meanings, *usual in entries
    }


def _doses(expression: str) -> list[UsualQuantity]:
    """Return EC10 and EC90, from the dose at which the response has gone the share `{}` of its way."""
    return [width(f"EC{percent}", f"EC{percent}", expression.format(percent / 100)) for percent in (10, 90)]


def _chances(expression: str) -> list[UsualQuantity]:
    """Return x10 and x90, from the x at which the chance is `{}`."""
    return [UsualQuantity(f"x{at}", f"x at {at}%", expression.format(at / 100), "place") for at in (10, 90)]


def _peak(full_width: str, area: str, number: str = "") -> list[UsualQuantity]:
    return [
        width(f"fwhm{number}", f"Full width at half height {number}".strip(), full_width.format(number)),
        UsualQuantity(f"area{number}", f"Peak area {number}".strip(), area.format(number), "x*y"),
    ]


def _rise(steepest: str, stretch: str) -> list[UsualQuantity]:
    return [UsualQuantity("steepest", "Steepest slope", steepest, "y/x"), width("rise", "Rise from 10 to 90%", stretch)]


_CHANCES = "Chances, for k of n"
_BASELINE = "baseline"
_PEAK = {"A": "height above the baseline", "mu": "centre"}
_WAVE = {"omega": "angular frequency; the period is 2π/omega", "phi": "phase at x = 0, in radians"}
_CYCLE = (
    width("period", "Period", "2*pi/abs(omega)"),
    UsualQuantity("frequency", "Frequency", "abs(omega)/(2*pi)", "1/x"),
)
_GAUSSIAN = "2*sqrt(2*ln(2))*abs(sigma{0})", "A{0}*abs(sigma{0})*sqrt(2*pi)"

CATALOGUE: Mapping[str, NamedModel] = MappingProxyType(
    _group(
        "Growth and decay",
        (
            "exponential",
            "Exponential",
            "a*exp(b*x)",
            {"a": "value at x = 0", "b": "growth rate; y doubles or halves every ln(2)/|b|"},
        ),
        (
            "decay",
            "Exponential with offset",
            "A*exp(-x/tau) + c",
            {"A": "distance from c at x = 0", "tau": "time constant; negative for growth", "c": "level approached"},
        ),
        (
            "double-exponential",
            "Two exponentials",
            "A1*exp(-x/tau1) + A2*exp(-x/tau2)",
            {
                "A1": "first amplitude",
                "tau1": "first time constant",
                "A2": "second amplitude",
                "tau2": "second time constant",
            },
            *(width(f"half_life{j}", f"Half-life {j}", f"ln(2)*tau{j}") for j in (1, 2)),
        ),
        (
            "stretched-exponential",
            "Stretched exponential",
            "A*exp(-(x/tau)^beta)",
            {
                "A": "value at x = 0",
                "tau": "x at which y has fallen to A/e",
                "beta": "stretch; 1 is a plain exponential",
            },
            width("half_life", "Half-life", "tau*ln(2)^(1/beta)"),
            width("mean_life", "Mean lifetime", "tau*Gamma(1 + 1/beta)"),
        ),
        ("saturation", "Rise to a plateau", "A*(1 - exp(-x/tau))", {"A": "plateau", "tau": "time to reach 63% of it"}),
        (
            "arrhenius",
            "Arrhenius",
            "A*exp(-Ea/(8.314462618*x))",
            {"A": "pre-exponential factor", "Ea": f"activation energy in J/mol, {_IN_KELVIN}"},
        ),
    )
    | _group(
        "Powers and logarithms",
        ("power", "Power law", "a*x^b", {"a": "value at x = 1", "b": "exponent"}),
        ("power-offset", "Power law with offset", "a*x^b + c", {"a": "factor", "b": "exponent", "c": "offset"}),
        ("logarithm", "Logarithm", "a + b*ln(x)", {"a": "value at x = 1", "b": "rise when x grows by a factor of e"}),
        ("square-root", "Square root", "a + b*sqrt(x)", {"a": "value at x = 0", "b": "factor"}),
        ("reciprocal", "Reciprocal", "a + b/x", {"a": "level approached", "b": "factor"}),
        (
            "rational",
            "Rational",
            "(a + b*x)/(1 + c*x)",
            {"a": "value at x = 0", "b": "y approaches b/c", "c": "the pole is at x = -1/c"},
        ),
    )
    | _group(
        "Saturation and S-curves",
        (
            "michaelis-menten",
            "Michaelis–Menten",
            "Vmax*x/(Km + x)",
            {"Vmax": "greatest rate", "Km": "x at half of Vmax"},
            UsualQuantity("initial_slope", "Initial slope", "Vmax/Km", "y/x"),
        ),
        (
            "hill",
            "Hill",
            "Vmax/(1 + (K/x)^n)",
            {"Vmax": "plateau", "K": "x at half of the plateau", "n": "Hill coefficient"},
            *_doses("K*({0}/(1 - {0}))^(1/abs(n))"),
        ),
        (
            "dose-response",
            "Dose–response (four parameters)",
            "y0 + (y1 - y0)/(1 + (EC50/x)^n)",
            {
                "y0": "response at no dose",
                "y1": "response at full dose",
                "EC50": "dose for half the effect",
                "n": "Hill slope",
            },
            *_doses("EC50*({0}/(1 - {0}))^(1/abs(n))"),
        ),
        (
            "5pl",
            "Dose–response (five parameters)",
            "y1 + (y0 - y1)/(1 + (2^(1/s) - 1)*(x/EC50)^n)^s",
            {
                "y1": "response at full dose, or at none if n is negative",
                "y0": "response at the other end",
                "s": "asymmetry; 1 is the four-parameter curve",
                "EC50": "dose halfway between y0 and y1",
                "n": "Hill slope",
            },
            *_doses("EC50*(((n > 0 ? 1 - {0} : {0})^(-1/s) - 1)/(2^(1/s) - 1))^(1/n)"),
        ),
        (
            "logistic",
            "Logistic",
            "L/(1 + exp(-k*(x - x0)))",
            {"L": "plateau", "k": "steepness", "x0": "midpoint"},
            *_rise("L*k/4", "ln(81)/abs(k)"),
        ),
        (
            "sigmoid",
            "Logistic with offset",
            "y0 + (y1 - y0)/(1 + exp(-(x - x0)/w))",
            {"y0": "level before", "y1": "level after", "x0": "midpoint", "w": "width of the change"},
            *_rise("(y1 - y0)/(4*w)", "ln(81)*abs(w)"),
        ),
        (
            "gompertz",
            "Gompertz",
            "L*exp(-exp(-k*(x - x0)))",
            {"L": "plateau", "k": "growth rate", "x0": "x of fastest growth"},
            *_rise("L*k/exp(1)", "ln(ln(0.1)/ln(0.9))/abs(k)"),
        ),
    )
    | _group(
        _CHANCES,
        (
            "logit",
            "Logistic chance (logit)",
            "1/(1 + exp(-k*(x - x0)))",
            {"k": "change of the log odds for each unit of x", "x0": "x at which the chance is a half"},
            *_chances("x0 + ln({0}/(1 - {0}))/k"),
        ),
        (
            "log-logit",
            "Chance against dose (log-logit)",
            "1/(1 + (EC50/x)^n)",
            {"EC50": "dose at which the chance is a half", "n": "Hill slope"},
            *_doses("EC50*({0}/(1 - {0}))^(1/abs(n))"),
        ),
        (
            "probit",
            "Normal chance (probit)",
            "normcdf((x - x0)/sigma)",
            {"x0": "x at which the chance is a half", "sigma": "standard deviation of the thresholds"},
            *_chances("x0 + sigma*norminv({0})"),
        ),
    )
    | _group(
        "Peaks",
        (
            "gaussian",
            "Gaussian peak",
            "A*exp(-(x - mu)^2/(2*sigma^2)) + c",
            _PEAK | {"sigma": "standard deviation; the full width at half height is 2.355·sigma", "c": _BASELINE},
            *_peak(*_GAUSSIAN),
        ),
        (
            "lorentzian",
            "Lorentzian peak",
            "A/(1 + ((x - mu)/gamma)^2) + c",
            _PEAK | {"gamma": "half width at half height", "c": _BASELINE},
            *_peak("2*abs(gamma)", "pi*A*abs(gamma)"),
        ),
        (
            "lognormal",
            "Log-normal peak",
            "A*exp(-ln(x/mu)^2/(2*sigma^2))",
            {"A": "height", "mu": "x at the top", "sigma": "standard deviation of ln x"},
            *_peak("2*mu*sinh(sqrt(2*ln(2))*abs(sigma))", "A*mu*abs(sigma)*sqrt(2*pi)*exp(sigma^2/2)"),
        ),
        (
            "two-gaussians",
            "Two Gaussian peaks",
            "A1*exp(-(x - mu1)^2/(2*sigma1^2)) + A2*exp(-(x - mu2)^2/(2*sigma2^2)) + c",
            {
                "A1": "first height",
                "mu1": "first centre",
                "sigma1": "first standard deviation",
                "A2": "second height",
                "mu2": "second centre",
                "sigma2": "second standard deviation",
                "c": _BASELINE,
            },
            *_peak(*_GAUSSIAN, "1"),
            *_peak(*_GAUSSIAN, "2"),
        ),
    )
    | _group(
        "Waves",
        ("sine", "Sine", "A*sin(omega*x + phi) + c", {"A": "amplitude"} | _WAVE | {"c": "mean level"}, *_CYCLE),
        (
            "damped-sine",
            "Damped sine",
            "A*exp(-k*x)*sin(omega*x + phi) + c",
            {"A": "amplitude at x = 0", "k": "decay rate"} | _WAVE | {"c": "resting level"},
            *_CYCLE,
            width("half_life", "Half-life of the amplitude", "ln(2)/k"),
            UsualQuantity("Q", "Quality factor", "abs(omega)/(2*k)", positive=True),
        ),
        (
            "sine-trend",
            "Sine on a line",
            "A*sin(omega*x + phi) + b*x + c",
            {"A": "amplitude"} | _WAVE | {"b": "slope of the line", "c": "its value at x = 0"},
            *_CYCLE,
        ),
    )
    | _group(
        "Pieces",
        (
            "broken-line",
            "Two joined lines",
            "y0 + b1*min(x - x0, 0) + b2*max(x - x0, 0)",
            {"y0": "y at the joint", "b1": "slope before it", "x0": "x at the joint", "b2": "slope after it"},
        ),
    )
)
