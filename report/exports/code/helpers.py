"""The functions that some languages lack, each written once, in the formula language, and printed like any formula.

Each line assigns to a name, or repeats the indented lines that follow. The result is y. A language that works on arrays
works out both sides of an `ifelse`, so no helper calls itself.
"""

from typing import NamedTuple


class Helper(NamedTuple):
    arguments: str
    lines: str


# The trapezoid rule for Re w(u + iv) = v/π ∫ exp(-t²) / ((u - t)² + v²) dt, in steps of ½ with u midway between two
# nodes. With the residue of the pole added, its error is about exp(-4π²).
_VOIGT = """
v = abs(v)
t = mod(u + 0.25, 0.5) - 7
s = 0
repeat 29
    s = s + exp(-t*t)/((u - t)*(u - t) + v*v)
    t = t + 0.5
y = s*v/(2*pi) + ifelse(v < 2*pi, 2*exp(v*v - u*u)*cos(2*u*v)/(1 + exp(4*pi*v)), 0)
"""
# Newton's method on the logarithm of the tail, which is concave.
_NORMINV = """
p = min(u, 1 - u)
z = sqrt(-2*ln(2*p))
repeat 7
    m = erfcx(z/sqrt(2))/2
    z = z + (ln(m/p) - z*z/2)*m*sqrt(2*pi)
y = ifelse(u < 0.5, -z, z)
"""
# These two reflect about ½, move up by ten, and take Stirling's series there.
_LGAMMA = """
w = max(u, 1 - u)
s = 0
repeat 10
    s = s - ln(w)
    w = w + 1
q = 1/(w*w)
s = s + (w - 0.5)*ln(w) - w + ln(2*pi)/2 + (1/12 - q*(1/360 - q*(1/1260 - q*(1/1680 - q/1188))))/w
y = ifelse(u < 0.5, ln(pi/abs(sin(pi*u))) - s, s)
"""
_DIGAMMA = """
w = max(u, 1 - u)
s = 0
repeat 10
    s = s - 1/w
    w = w + 1
q = 1/(w*w)
s = s + ln(w) - 0.5/w - q*(1/12 - q*(1/120 - q*(1/252 - q*(1/240 - q/132))))
y = ifelse(u < 0.5, s - pi/tan(pi*u), s)
"""
# Newton's method on w - u·exp(-w), from the series about the branch point or from a logarithm.
_LAMBERT = """
p = sqrt(2*(exp(1)*u + 1))
y = ifelse(u < 0, p - p*p/3 - 1, log1p(u)*(1 - log1p(log1p(abs(u)))/(2 + log1p(u))))
repeat 7
    y = ifelse(y > -1, y - (y - u*exp(-y))/(1 + y), y)
"""
# ln Φ(z), without underflow on the left.
_LOG_NORMCDF = "ifelse({0} < 0, ln(erfcx(abs({0})/sqrt(2))/2) - {0}*{0}/2, ln(normcdf({0})))"
_EMG = f"""
z = u + v
a = {_LOG_NORMCDF.format("z")}
b = {_LOG_NORMCDF.format("v")}
y = exp(a - b - u*exp(-v*v/2 - b)/sqrt(2*pi))
"""
# Each Bessel function is an integral over an angle a from 0 to π, and one over t from 0 to where nothing is left.
# Both are taken by the tanh-sinh rule, with more nodes the faster the first one oscillates.
_BESSEL = """
m = 400 + 4*ceil(min(abs(u) + abs(n), 1e6))
b = arcosh(1 + (50 + 20*abs(n))/max(abs(u), 1e-30))
k = 0
s = 0
repeat m
    r = 6.6*(k + 0.5)/m - 3.3
    q = 1/(1 + exp(-pi*sinh(r)))
{angle}    t = b*q
    s = s + ({integrand})*6.6/m*pi*cosh(r)*q*(1 - q)
    k = k + 1
s = ifelse(u >= 0{or_whole}, s, sqrt(u))
"""
# Near 0 the integrals cancel, and the power series does not.
_NEAR_ZERO = """\
z = {sign}u*u/4
y = ifelse(abs(u) < 0.1 and n >= 0, (u/2)^n/gamma(n + 1)*(1 + z/(n + 1)*(1 + z/(2*n + 4)*(1 + z/(3*n + 9)))), s)
"""


def _first_kind(over_angle: str, hyperbolic: str, sign: str) -> Helper:
    integrand = f"{over_angle} - ifelse(n == floor(n), 0, b*sin(n*pi)/pi*exp(-u*{hyperbolic}(t) - n*t))"
    lines = _BESSEL.format(angle="    a = pi*q\n", integrand=integrand, or_whole=" or n == floor(n)")
    return Helper("n u", lines + _NEAR_ZERO.format(sign=sign))


def _second_kind(integrand: str) -> Helper:
    return Helper("n u", _BESSEL.format(angle="", integrand=integrand, or_whole="") + "y = s")


HELPERS = {
    "sign": Helper("u", "y = ifelse(u > 0, 1, ifelse(u < 0, -1, u))"),
    "step": Helper("u", "y = ifelse(u >= 0, 1, 0)"),
    "coth": Helper("u", "y = 1/tanh(u)"),
    "sech": Helper("u", "y = 1/cosh(u)"),
    "sinc": Helper("u", "y = ifelse(u == 0, 1, sin(pi*u)/(pi*u))"),
    "voigt": Helper("u v", _VOIGT),
    "erfcx": Helper("u", "s = voigt(0, u)\ny = ifelse(u < 0, 2*exp(u*u) - s, s)"),
    "erfc": Helper("u", "s = exp(-u*u)*voigt(0, u)\ny = ifelse(u < 0, 2 - s, s)"),
    "erf": Helper(
        "u", "q = u*u\ny = ifelse(q < 0.002, 2/sqrt(pi)*u*(1 - q*(1/3 - q*(1/10 - q/42))), sign(u)*(1 - erfc(abs(u))))"
    ),
    "normcdf": Helper("u", "y = erfc(-u/sqrt(2))/2"),
    "norminv": Helper("u", _NORMINV),
    "lgamma": Helper("u", _LGAMMA),
    "gamma": Helper("u", "y = exp(lgamma(u))*ifelse(u < 0, sign(sin(pi*u)), 1)"),
    "digamma": Helper("u", _DIGAMMA),
    "lambertw": Helper("u", _LAMBERT),
    "emg": Helper("u v", _EMG),
    "besselj": _first_kind("cos(n*a - u*sin(a))", "sinh", "-"),
    "besseli": _first_kind("exp(u*cos(a))*cos(n*a)", "cosh", ""),
    "bessely": _second_kind("sin(u*sin(pi*q) - n*pi*q) - b/pi*(exp(n*t) + cos(n*pi)*exp(-n*t))*exp(-u*sinh(t))"),
    "besselk": _second_kind("b*exp(-u*cosh(t))*cosh(n*t)"),
}
