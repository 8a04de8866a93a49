"""Colours, line patterns and type sizes. A fit looks the same wherever it appears."""

from dataclasses import dataclass

from leastwise.study.model import Norm, Value

FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", sans-serif'

# Hues after Okabe and Ito, at a lightness that shows on white and on dark grey. Each further fit
# starts three places on, so every third colour must differ clearly too.
PALETTE = (
    "#1c7ed6", "#e2600c", "#0ca678", "#cc5fa0", "#7b68d9",
    "#a8842c", "#e69f00", "#3aa9c9", "#d6455d", "#6a9a1f",
)  # fmt: skip
_NORM_ORDER: tuple[Norm, ...] = ("2", "1", "inf", "p", "quantile")
_NORM_DASHES = ((), (16, 4), (16, 3, 3, 3), (9, 3), (16, 3, 3, 3, 3, 3))
BEYOND_DASHES = (4, 5)


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: tuple[int, ...] = ()

    @property
    def plotly_dash(self) -> str:
        return ",".join(f"{length}px" for length in self.dashes) or "solid"

    def tint(self, opacity: float) -> str:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return f"rgba({red},{green},{blue},{opacity})"


def norm_pen(norm: Norm, tint: int = 0, group: int | None = None) -> Pen:
    place = _NORM_ORDER.index(norm)
    return Pen(PALETTE[(place + 3 * tint if group is None else group) % len(PALETTE)], _NORM_DASHES[place])


class Theme(Value):
    """How the visitor's page is shown."""

    dark: bool = False
    projector: bool = False
    narrow: bool = False

    @property
    def ink(self) -> str:
        return "#dee2e6" if self.dark else "#2b3440"

    @property
    def muted(self) -> str:
        return "#9aa3ad" if self.dark else "#667080"

    @property
    def grid(self) -> str:
        return "#383c42" if self.dark else "#e9ecef"

    @property
    def scale(self) -> float:
        return 1.6 if self.projector and not self.narrow else 1.0
