"""What a loss can do. Solvers, intervals, information criteria and scripts ask for nothing else.

A loss puts a penalty ρ(u) on each weighted error u = e / s. That makes it the likelihood of the density
exp(-ρ(e / s)) / (Z·s), and the scale s is estimated along with the curve. All else follows from ρ and its slope ψ, so a
new loss needs only those two. It overrides the rest where it has a closed form or an exact solver.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar, Protocol, TypeVar

import numpy as np

from leastwise.errors import InputError
from leastwise.fitting.sample import Array
from leastwise.fitting.setting import Setting

T = TypeVar("T", covariant=True)
LOG_NORMAL = math.log(2 * math.pi * math.e)
"""-2 ln L for each row, under normal noise with a standard deviation of 1."""

_CODE = """\
def loss(r):
    # The negative log likelihood of one row, at the best scale.
    def at_scale(log_scale):
        u = r / np.exp(log_scale)
        return log_scale + np.mean({penalty})

    guess = np.log(np.abs(r).mean() + 1e-300)
    return scipy.optimize.minimize_scalar(at_scale, bounds=(guess - 30, guess + 10)).fun
"""
_CORRECTION = """\
best = scipy.optimize.minimize(lambda d: loss(r - Q @ d), 0 * c, jac="3-point", tol=1e-12)
c += scale * best.x
"""


class LinearSolvers(Protocol[T]):
    """The methods by which one linear problem can be solved."""

    def least_absolute(self, share: float) -> T: ...
    def least_maximum(self) -> T: ...
    def least_power(self, p: float) -> T: ...
    def reweighted(self, loss: "Loss") -> T: ...


@dataclass(frozen=True)
class Loss(ABC):
    """A measure of a fit's weighted errors. Measures grow in proportion to the errors, so that no unit matters."""

    tuning: float = 0.0
    """The value of the `setting`, if the loss has one."""

    key: ClassVar[str]
    """Its name in a study, after `--loss`, and as `fit`'s argument."""
    title: ClassVar[str]
    """Its name in a legend. `{:g}` stands for the setting."""
    symbol: ClassVar[str]
    """Its name on the page's chip."""
    penalty_code: ClassVar[str]
    """The penalty as a numpy expression in `u`, for scripts. `{0!r}` stands for the setting."""
    setting: ClassVar[Setting | None] = None
    place: ClassVar[int] = 100
    """Losses are listed, and get their colours, in this order."""
    quadratic: ClassVar[bool] = False
    """Whether it is a sum of squares, which has standard errors, a χ² and a profile, and allows errors on x."""
    homogeneous: ClassVar[bool] = False
    """Whether the penalty is a power of the error, so that a weight can stand for the copies of a row."""
    resistant_start: ClassVar["Loss | None"] = None
    """If given, the best fit by that loss is searched for first, and its scale is kept."""

    @classmethod
    def of(cls, tuning: float | None = None) -> "Loss":
        """Return the loss with this value of its setting, or with the default."""
        return cls(cls.setting.default if tuning is None else tuning) if cls.setting else cls()

    def __str__(self) -> str:
        return f"the {self.title.format(self.tuning)} loss"

    @property
    def estimator(self) -> str:
        """Its name in a methods paragraph, as words that can follow "fitted by"."""
        return f"minimising {self}"

    @abstractmethod
    def penalty(self, errors: Array) -> Array:
        """Return ρ at each error, which is in units of the `scale`."""

    @abstractmethod
    def slope(self, errors: Array) -> Array:
        """Return ψ, the derivative of the penalty, at each error."""

    def weights(self, sizes: Array) -> Array:
        """Return ψ(u) / u for errors above 0: the weights with which least squares has the same slope."""
        return self.slope(sizes) / sizes

    @property
    def growth(self) -> float:
        """The power of a large error that its penalty grows as. Below 2, the loss resists outliers."""
        near, far = self.penalty(np.array([1e6, 2e6]))
        return round(math.log2(far / near), 3)

    @property
    def growth_near_zero(self) -> float:
        """The same for a small error. At 1 the penalty has a corner, and the fit passes through some points."""
        return 2.0

    @property
    def share(self) -> float:
        """The share of the points that a fit leaves below its curve, if the noise is symmetric."""
        return 0.5

    def scale(self, errors: Array) -> float:
        """Return the likeliest s, at which the mean of u·ψ(u) is 1."""
        from scipy.optimize import brentq

        def excess(log_scale: float) -> float:
            scaled = errors / math.exp(log_scale)
            return float(scaled @ self.slope(scaled)) / len(errors) - 1

        largest = math.log(np.abs(errors).max() + 1e-280)
        return math.exp(brentq(excess, largest - 40, largest + 20) if excess(largest - 40) > 0 else largest - 40)

    def descent_scale(self, errors: Array, parameters: float) -> float:
        """Return the unit in which a descent takes these errors, of which some may be undefined."""
        errors = np.nan_to_num(errors, posinf=0, neginf=0)
        return self.mean(errors) if self.homogeneous else self.scale(errors)

    def mean(self, errors: Array) -> float:
        """Return a typical size of the errors, which is what a fit minimises.

        By default it is the standard deviation of the normal noise that would be just as likely.
        """
        if not np.isfinite(errors).all():
            return math.inf
        scale = self.scale(errors)
        return scale * _normaliser(self) * math.exp(self.penalty(errors / scale).mean() - LOG_NORMAL / 2)

    def total(self, errors: Array) -> float:
        """Return the same measure as a length of the whole vector; infinite if any error is undefined."""
        return self.mean(errors) * math.sqrt(len(errors))

    def total_per_length(self, rows: int) -> float:
        """Return about the ratio of the `total` to the Euclidean length, for so many errors of like size."""
        return 1.0

    def deviance(self, mean: float) -> float:
        """Return -2 ln L for each row, given the errors' `mean`."""
        return 2 * math.log(mean) + LOG_NORMAL

    @property
    def chance_gain(self) -> float:
        """How much more likelihood a needless parameter gains from normal noise than in least squares: E ψ² / E ψ′."""
        from scipy.special import ndtri

        normal = ndtri(np.linspace(0, 1, 4001)[1::2])
        errors = normal / self.scale(normal)
        # By Stein's lemma E ψ′ = E uψ / E u², and at the likeliest scale E uψ is 1.
        return float(np.mean(self.slope(errors) ** 2) * np.mean(errors**2))

    @property
    def interval_obstacle(self) -> str | None:
        """Why a fit by this loss has no intervals, if it never has."""
        return None

    def difference(self, other: "Loss") -> str | None:
        """Return what keeps fits by the two losses from being ranked together; None if nothing does."""
        return None if self == other else "its loss"

    def require_rows(self, rows: int, parameters: int) -> None:  # noqa: B027
        """Refuse rows that would do for least squares, but are too few for this loss."""

    def solve_linear(self, solvers: LinearSolvers[T]) -> T:
        """Solve a linear problem by the best of the solvers that suit this loss."""
        return solvers.reweighted(self)

    def pinned(self, errors: Array, parameters: int) -> tuple[int, ...]:
        """Return the positions of the few rows that hold a fit in place, if it rests on a few."""
        return ()

    def code(self) -> str:
        """Return a script's definition of `loss(r)`, which is lowest where the `total` of r is."""
        return _CODE.format(penalty=self.penalty_code.format(self.tuning))

    @property
    def weights_code(self) -> str:
        """The `weights` as a numpy expression in `u`, for scripts."""
        if self.homogeneous:
            return f"u ** {self.growth - 2!r}"
        penalty = self.penalty_code.format(self.tuning)
        return f"np.diff([{penalty} for u in (0.999 * u, 1.001 * u)], axis=0)[0] / (0.002 * u**2)"

    def correction_code(self) -> str:
        """Return a script's statements that add `scale` times the best fit of r by Q's columns to c."""
        return f"\n\n{self.code()}\n\n{_CORRECTION}"


@lru_cache(maxsize=64)
def _normaliser(loss: Loss) -> float:
    """Return Z, the integral of exp(-ρ)."""
    from scipy.integrate import quad

    return quad(lambda u: np.exp(-loss.penalty(np.array([u, -u]))).sum(), 0, math.inf)[0]


_KINDS: dict[str, type[Loss]] = {}
K = TypeVar("K", bound=type[Loss])


def register(kind: K) -> K:
    """Offer a class of losses to Python, the page and the command line."""
    _KINDS[kind.key] = kind
    return kind


def loss_kinds() -> dict[str, type[Loss]]:
    """Return the registered classes by their keys, in order."""
    return dict(sorted(_KINDS.items(), key=lambda entry: entry[1].place))


def loss_kind(key: object) -> type[Loss]:
    if not isinstance(key, str) or key not in _KINDS:
        raise InputError(f"The loss must be one of {', '.join(loss_kinds())}, not {key!r:.40}.")
    return _KINDS[key]
