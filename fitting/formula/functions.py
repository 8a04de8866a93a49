"""The functions of the formula language. A new one is an entry here, with its `slopes` or a rule in `derivatives`.

One that can be written in terms of these is an entry in `spellings`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.formula.special import (
    emg,
    emg_and_slopes,
    faddeeva_and_slope,
    lambert_w,
    sinc_slope,
    special,
    voigt,
    voigt_and_slopes,
)


class Function(NamedTuple):
    """How to compute a function, and how to write it as code. `{0}` and `{1}` stand for its arguments."""

    compute: Callable[..., Any]
    python: str
    spreadsheet: str | None
    """The spreadsheet's form, or None if spreadsheets have no such function."""
    arguments: int = 1
    slopes: tuple[Callable[..., Any] | None, ...] = ()
    """The derivative by each argument, where the language itself cannot write it without losing digits."""
    with_slopes: Callable[..., tuple[Any, ...]] | None = None
    """The value and then the `slopes`, where together they cost little more than one of them."""


def _costly(
    compute: Callable[..., Any], with_slopes: Callable[..., Any], python: str, spreadsheet: str | None
) -> Function:
    """Return a function of two arguments whose slopes are computed along with its value."""
    slopes = (lambda u, v: with_slopes(u, v)[1], lambda u, v: with_slopes(u, v)[2])
    return Function(compute, python, spreadsheet, 2, slopes, with_slopes)


def _bessel(kind: str) -> Function:
    """Return a Bessel function, whose first argument is its order and is a constant."""
    name = f"{kind.lower()}v"
    python, spreadsheet = f"scipy.special.{name}({{0}}, {{1}})", f"BESSEL{kind}({{1}},{{0}})"
    return Function(special(name), python, spreadsheet, 2, (None, special(f"{name}p")))


FUNCTIONS = {
    "exp": Function(np.exp, "np.exp({0})", "EXP({0})"),
    "expm1": Function(np.expm1, "np.expm1({0})", "(EXP({0})-1)"),
    "log1p": Function(np.log1p, "np.log1p({0})", "LN(1+({0}))"),
    "ln": Function(np.log, "np.log({0})", "LN({0})"),
    "log10": Function(np.log10, "np.log10({0})", "LOG10({0})"),
    "log2": Function(np.log2, "np.log2({0})", "LOG({0},2)"),
    "sqrt": Function(np.sqrt, "np.sqrt({0})", "SQRT({0})"),
    "abs": Function(np.abs, "np.abs({0})", "ABS({0})"),
    "sign": Function(np.sign, "np.sign({0})", "SIGN({0})"),
    "step": Function(lambda u: np.heaviside(u, 1.0), "np.heaviside({0}, 1)", "IF({0}>=0,1,0)"),
    "sin": Function(np.sin, "np.sin({0})", "SIN({0})"),
    "cos": Function(np.cos, "np.cos({0})", "COS({0})"),
    "tan": Function(np.tan, "np.tan({0})", "TAN({0})"),
    "arcsin": Function(np.arcsin, "np.arcsin({0})", "ASIN({0})"),
    "arccos": Function(np.arccos, "np.arccos({0})", "ACOS({0})"),
    "arctan": Function(np.arctan, "np.arctan({0})", "ATAN({0})"),
    "atan2": Function(np.arctan2, "np.arctan2({0}, {1})", "ATAN2({1},{0})", 2),
    "sinh": Function(np.sinh, "np.sinh({0})", "SINH({0})"),
    "cosh": Function(np.cosh, "np.cosh({0})", "COSH({0})"),
    "tanh": Function(np.tanh, "np.tanh({0})", "TANH({0})"),
    "coth": Function(lambda u: 1 / np.tanh(u), "(1/np.tanh({0}))", "(1/TANH({0}))"),
    "sech": Function(lambda u: 1 / np.cosh(u), "(1/np.cosh({0}))", "(1/COSH({0}))"),
    "arsinh": Function(np.arcsinh, "np.arcsinh({0})", "ASINH({0})"),
    "arcosh": Function(np.arccosh, "np.arccosh({0})", "ACOSH({0})"),
    "artanh": Function(np.arctanh, "np.arctanh({0})", "ATANH({0})"),
    "erf": Function(special("erf"), "scipy.special.erf({0})", "ERF({0})"),
    "erfc": Function(special("erfc"), "scipy.special.erfc({0})", "ERFC({0})"),
    "erfcx": Function(
        special("erfcx"),
        "scipy.special.erfcx({0})",
        # Beyond 26 the exponential overflows, and the asymptotic series is exact to ten digits.
        "IF({0}<26,EXP(({0})^2)*ERFC({0}),(1-0.5/({0})^2+0.75/({0})^4-1.875/({0})^6)/({0})/SQRT(PI()))",
        slopes=(lambda u: -faddeeva_and_slope(1j * u)[1].imag,),
    ),
    "normcdf": Function(special("ndtr"), "scipy.special.ndtr({0})", "NORMSDIST({0})"),
    "norminv": Function(special("ndtri"), "scipy.special.ndtri({0})", "NORMSINV({0})"),
    "gamma": Function(special("gamma"), "scipy.special.gamma({0})", "GAMMA({0})"),
    "lgamma": Function(special("gammaln"), "scipy.special.gammaln({0})", "GAMMALN({0})"),
    "digamma": Function(special("psi"), "scipy.special.psi({0})", None, slopes=(partial(special("polygamma"), 1),)),
    "lambertw": Function(lambert_w, "scipy.special.lambertw({0}).real", None),
    "sinc": Function(np.sinc, "np.sinc({0})", "IF({0}=0,1,SIN(PI()*({0}))/(PI()*({0})))", 1, (sinc_slope,)),
    **{f"bessel{kind.lower()}": _bessel(kind) for kind in "JYIK"},
    "voigt": _costly(voigt, voigt_and_slopes, "scipy.special.wofz({0} + 1j*np.abs({1})).real", None),
    "emg": _costly(
        emg,
        emg_and_slopes,
        "np.exp(scipy.special.log_ndtr({0} + ({1})) - scipy.special.log_ndtr({1})"
        " - ({0})*np.sqrt(2/np.pi)/scipy.special.erfcx(-({1})/np.sqrt(2)))",
        "IF(NORMSDIST({0}+({1}))>0,"
        "EXP(LN(NORMSDIST({0}+({1}))/NORMSDIST({1}))-({0})*EXP(-0.5*({1})^2)/SQRT(2*PI())/NORMSDIST({1})),0)",
    ),
    "min": Function(np.minimum, "np.minimum({0}, {1})", "MIN({0},{1})", 2),
    "max": Function(np.maximum, "np.maximum({0}, {1})", "MAX({0},{1})", 2),
    "floor": Function(np.floor, "np.floor({0})", "INT({0})"),
    "ceil": Function(np.ceil, "np.ceil({0})", "(-INT(-({0})))"),
    "mod": Function(np.mod, "np.mod({0}, {1})", "MOD({0},{1})", 2),
}


def _comparison(holds: Callable[[Any, float], Any]) -> Callable[[Any], Any]:
    return lambda difference: np.where(np.isnan(difference), np.nan, holds(difference, 0))


COMPARISONS = {
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": _comparison(np.equal),
    "!=": _comparison(np.not_equal),
}
"""Each is a function of the difference of its two sides."""
CONDITIONS: dict[str, Callable[..., Any]] = COMPARISONS | {
    "and": lambda first, second: np.where((first == 0) | (second == 0), 0.0, first * second),
    "or": lambda first, second: np.where((first == 1) | (second == 1), 1.0, first + second),
    "not": lambda condition: 1 - condition,
}
"""The steps whose value is 1 or 0. One side may settle `and` or `or` though the other is undefined."""
SWITCHES = ("step", "sign", *CONDITIONS)
"""The steps that turn a part of a formula on and off."""
