"""Colours, line patterns and type sizes. A fit looks the same wherever it appears."""

from dataclasses import dataclass

from leastwise.study.fit import DEFAULT_NORM, NORMS, Norm
from leastwise.study.model import Study
from leastwise.study.record import FrozenRecord
from leastwise.study.subfits import StudyRun, Subfit

FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", sans-serif'

# Hues after Okabe and Ito, at a lightness that shows on white and on dark grey. Each further fit
# starts three places on, so every third colour must differ clearly too.
PALETTE = (
    "#1c7ed6", "#e2600c", "#0ca678", "#cc5fa0", "#7b68d9",
    "#a8842c", "#e69f00", "#3aa9c9", "#d6455d", "#6a9a1f",
)  # fmt: skip
_NORM_ORDER = sorted(NORMS, key=lambda norm: norm != DEFAULT_NORM)
_NORM_COLOURS = (0, 1, 2, 3, 4, 5, 8, 9, 6, 7)  # The last two are like the sixth and the first.
_NORM_DASHES = ((), (16, 4), (16, 3, 3, 3), (9, 3), (16, 3, 3, 3, 3, 3))
_FIT_DASHES = ((), (9, 4), (2, 3), (14, 3, 2, 3), (20, 5), (14, 3, 2, 3, 2, 3), (6, 2, 6, 8), (2, 2, 2, 8))
BEYOND_DASHES, DASHED, DOTTED = (4, 5), (9, 5), (2, 4)


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: tuple[int, ...] = ()

    @property
    def plotly_dash(self) -> str:
        return ",".join(f"{length}px" for length in self.dashes) or "solid"

    def translucent(self, opacity: float) -> str:
        red, green, blue = bytes.fromhex(self.colour[1:])
        return f"rgba({red},{green},{blue},{opacity})"


BLUE, ORANGE, GREEN, PINK, VIOLET, BROWN = map(Pen, PALETTE[:6])


def norm_pen(norm: Norm, fit_id: int = 0) -> Pen:
    place = _NORM_ORDER.index(norm)
    colour = _NORM_COLOURS[place % len(_NORM_COLOURS)]
    return Pen(PALETTE[(colour + 3 * fit_id) % len(PALETTE)], _dashes(_NORM_DASHES, place))


def group_colour(group: int) -> str:
    """Return the colour of a group. When the palette runs out, it comes round again darker, and then lighter."""
    rounds, place = divmod(group, len(PALETTE))
    towards, share = [(0, 0.0), (0, 0.4), (255, 0.45)][rounds % 3]
    return "#" + bytes(round(level + share * (towards - level)) for level in bytes.fromhex(PALETTE[place][1:])).hex()


def curve_pen(study: Study, position: int, norm: Norm, group: int | None) -> Pen:
    """Return a pen whose colour tells the fit and whose dashes tell the norm. With groups, the dashes tell both."""
    if group is None:
        return norm_pen(norm, study.fits[position].id)
    if len(study.fits) == 1:
        return Pen(group_colour(group), norm_pen(norm).dashes)
    earlier = sum(len(fit.norms) for fit in study.fits[:position])
    rank = earlier + [each for each in _NORM_ORDER if each in study.fits[position].norms or each == norm].index(norm)
    return Pen(group_colour(group), nth_dashes(rank))


def nth_dashes(rank: int) -> tuple[int, ...]:
    """Return a pattern of dashes that differs from that of every other rank. The first is a solid line."""
    return _dashes(_FIT_DASHES, rank)


def _dashes(patterns: tuple[tuple[int, ...], ...], rank: int) -> tuple[int, ...]:
    """When the patterns run out they come round again, with one more long dash."""
    rounds, place = divmod(rank, len(patterns))
    return patterns[place] + (28, 3) * rounds


def subfit_pen(run: StudyRun, subfit: Subfit) -> Pen:
    group = None if subfit.group is None else run.shown[subfit.group]
    return curve_pen(run.study, subfit.position, subfit.norm, group)


class Theme(FrozenRecord):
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
