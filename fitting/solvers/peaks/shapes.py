"""The shapes of peaks, as formulas in which `#` stands for a peak's number and `{fwhm}` for the name of its width.

Every shape has height 1, its top at `centre#`, and `{fwhm}` as its full width at half height. So what is held, bounded
or shared is what the table shows, and it survives a change of shape. The widths of the Voigt and the tailing peak have
no closed form. Each is given by a formula that was fitted to it, and is right to 0.02%.
"""

from collections.abc import Mapping
from typing import NamedTuple

ORIGIN = "x0"
"""The parameter from which a curved baseline counts x."""


class FormParameter(NamedTuple):
    """The one further parameter that some shapes have."""

    name: str
    meaning: str
    low: float
    usual: float
    high: float
    cubic_below: float = 0.0
    """Below this it changes the curve only by its cube, so a descent takes its steps in that."""


class Shape(NamedTuple):
    title: str
    curve: str
    area: str
    """The area under the curve for a width of 1."""
    form: FormParameter | None = None
    widths: Mapping[str, tuple[str, str]] = {}
    """The title and the formula of each width that goes into it, by name."""


_GAUSSIAN, _GAUSSIAN_AREA = "exp(-4*ln(2)*((x - centre#)/{fwhm})^2)", "sqrt(pi/ln(16))"
_LORENTZIAN = "(1 + 4*((x - centre#)/{fwhm})^2)"
_DAMPING = "mix#/sqrt(1 - mix#)"
_VOIGT_WIDTH = "(1.665113 + 0.232099*mix# + 0.069457*mix#^2 - 0.001168*mix#^3 + 0.03457*mix#^4)"
_SKEW = "(tail# - 1/tail#)"
_RATE = f"sqrt(2/pi)/erfcx(-{_SKEW}/sqrt(2))"
"""The Gaussian's standard deviation over the tail's time constant."""
_TAILED_WIDTH = (
    "(2.35482*exp(tail#^2*(0.5 + 1.830217*tail#^2 + tail#^4*(0.391966 + 0.267402*tail#^2 - 0.001709*tail#^4))"
    "/(1 + 6.468847*tail#^2 + tail#^4*(3.461154 + 0.404612*tail#^2))))"
)
"""The full width at half height, in standard deviations of the Gaussian. It is exact to second order in the tail."""

SHAPES = {
    "gaussian": Shape("Gaussian", f"*{_GAUSSIAN}", _GAUSSIAN_AREA),
    "lorentzian": Shape("Lorentzian", f"/{_LORENTZIAN}", "pi/2"),
    "voigt": Shape(
        "Voigt",
        f"*voigt({_VOIGT_WIDTH}*(x - centre#)/({{fwhm}}*sqrt(1 - mix#)), {_DAMPING})/erfcx({_DAMPING})",
        f"sqrt(pi*(1 - mix#))/({_VOIGT_WIDTH}*erfcx({_DAMPING}))",
        FormParameter("mix", "0 for a Gaussian, 1 for a Lorentzian", 0.0, 0.5, 0.999999),
        {
            "gauss": ("Gaussian width", f"{{fwhm}}*sqrt(ln(16)*(1 - mix#))/{_VOIGT_WIDTH}"),
            "lorentz": ("Lorentzian width", f"{{fwhm}}*2*mix#/{_VOIGT_WIDTH}"),
        },
    ),
    "pseudo-voigt": Shape(
        "Pseudo-Voigt",
        f"*((1 - mix#)*{_GAUSSIAN} + mix#/{_LORENTZIAN})",
        f"((1 - mix#)*{_GAUSSIAN_AREA} + mix#*pi/2)",
        FormParameter("mix", "the Lorentzian's share of the height", 0.0, 0.5, 1.0),
    ),
    "emg": Shape(
        "Tailing (EMG)",
        f"*emg({_TAILED_WIDTH}*(x - centre#)/{{fwhm}}, {_SKEW[1:-1]})",
        f"sqrt(2*pi)*exp(({_RATE} + {_SKEW})^2/2)/{_TAILED_WIDTH}",
        FormParameter(
            "tail", "near 0 for a Gaussian, 2 for a long tail towards higher x", 0.02, 0.8, 3.0, cubic_below=0.5
        ),
        {
            "sigma": ("Gaussian's standard deviation", f"{{fwhm}}/{_TAILED_WIDTH}"),
            "tau": ("Tail's time constant", f"{{fwhm}}/({_TAILED_WIDTH}*{_RATE})"),
        },
    ),
}
"""Each `curve` begins with the sign that joins it to its height."""


class Peak(NamedTuple):
    """One peak of a sum, with the names of its parameters."""

    number: int
    shape: Shape
    fwhm: str
    """The name of its width, which may be another peak's."""

    @property
    def height(self) -> str:
        return f"height{self.number}"

    @property
    def centre(self) -> str:
        return f"centre{self.number}"

    @property
    def form(self) -> str:
        """The name of its further parameter, or "" if it has none."""
        return f"{self.shape.form.name}{self.number}" if self.shape.form else ""

    @property
    def cells(self) -> tuple[str, str, str]:
        """The names of the parameters that decide its curve, apart from its height."""
        return self.centre, self.fwhm, self.form

    @property
    def curve(self) -> str:
        return self.written(f"height#{self.shape.curve}")

    @property
    def area(self) -> str:
        return self.written(f"height#*{{fwhm}}*{self.shape.area}")

    def written(self, formula: str) -> str:
        """Return one of its shape's formulas in this peak's names."""
        return formula.replace("#", str(self.number)).format(fwhm=self.fwhm)
