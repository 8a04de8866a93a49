"""What a model can do. Once its text has been resolved, no other layer asks what kind of model it has.

The defaults serve any model that can be written as a formula in x: the search needs nothing else. A model with a
method of its own overrides `solve`, and returns a `Curve` that gives its values and its Jacobian.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from leastwise.errors import InputError
from leastwise.fitting.curve import Curve, Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.models.usual import UsualQuantity, exponential_times
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Array, Sample
from leastwise.fitting.setting import Setting
from leastwise.fitting.tolerance import Tolerance

# The formula language and the search are imported on first use, so that a polynomial does not wait for them.
if TYPE_CHECKING:
    from leastwise.fitting.formula.parse import Formula


class Component(NamedTuple):
    """A part of a curve, such as a peak or a piece, as a row of the table of components."""

    name: str
    cells: Sequence[UsualQuantity]
    """Each is named after its column. A value of x has the dimension "place"."""
    kind: str = ""
    """What sort of part it is, if there are several sorts."""


@dataclass(frozen=True)
class Model(ABC):
    """One model, with no data and no values for its parameters."""

    name: str
    """Its one spelling, which resolves to it."""
    title: str
    """Its name in a legend."""
    group: str = ""
    """The heading under which the page lists it."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What each parameter is."""

    setting: ClassVar[Setting | None] = None
    """The number that picks one of a family. The page shows its slider in place of the formula."""
    place: ClassVar[int] = 100
    """Classes of models are listed, and tried by `auto`, in this order."""
    direct: ClassVar[bool] = False
    """Whether it is solved in one step, with no search and no start."""
    has_formula: ClassVar[bool] = True
    """Whether its `expression` is a formula. If not, it is only its name."""
    names_by_place: ClassVar[bool] = False
    """Whether its like terms are numbered from left to right, so that no search may let them trade names."""
    has_breaks: ClassVar[bool] = False
    """Whether the curve jumps or kinks at its `places`, so that they need intervals besides standard errors."""
    solves_choice: ClassVar[bool] = False
    """Whether its own `solve` makes the choice, if it `chooses`. `as_fitted` then tells what was chosen."""

    @classmethod
    def offered(cls) -> Sequence["Model"]:
        """Return the models of this class that the page lists."""
        return ()

    @classmethod
    def candidates(cls) -> Sequence["Model"]:
        """Return the models of this class that `auto` chooses among."""
        return cls.offered()

    @classmethod
    def read(cls, text: str) -> "Model | None":
        """Return the model of this class that the text names, if it names one."""
        typed = letters(text)
        return next((model for model in cls.offered() if typed in (letters(model.name), letters(model.title))), None)

    @property
    def chooses(self) -> bool:
        """Whether it stands for the best of several models, and not for a curve of its own."""
        return False

    def ladder(self) -> Sequence["Model"]:
        """Return the models that it `chooses` among, if each has one more break than the one before it."""
        return ()

    @property
    def tolerance(self) -> Tolerance | None:
        """The largest error that it allows, if it `chooses` by that."""
        return None

    def as_fitted(self, params: Mapping[str, float]) -> "Model":
        """Return the model that a fit with these parameters has, which is another only if this one `chooses`."""
        return self

    @property
    def entry(self) -> tuple[str, str]:
        """The key and the label of its entry in the page's list. The models of a family share one."""
        return self.name, self.title

    @property
    def tuning(self) -> float | None:
        """The value of the `setting`."""
        return None

    def tuned(self, value: float) -> "Model":
        """Return the model of the same family with another value of the `setting`."""
        return self

    @abstractmethod
    def expression(self, predictors: Sequence[str]) -> str:
        """Return the model as a formula, for predictors of these names."""

    def title_with(self, predictors: int) -> str:
        """Return its title where it has so many predictors."""
        return self.title

    def described(self, predictors: Sequence[str]) -> str:
        """Return its name in a methods paragraph, with an article; or "" if only its formula can tell what it is."""
        return f"the “{self.title}” model"

    @property
    def details(self) -> list[str]:
        """Its settings that the title leaves out, in a few words each."""
        return []

    @property
    def choice(self) -> str:
        """How the data settle what it leaves open, if anything, as a sentence of a methods paragraph."""
        return ""

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        """Return what the expression calls these predictors, or refuse them."""
        if len(predictors) > 1:
            raise InputError(f"The {self.name} model takes one predictor; choose one, or type a formula.")
        return ("x",)

    def read_x(self, x: Any) -> Any:
        """Return x as `fit` takes it for any model, if this one takes it in a form of its own."""
        return x

    @property
    def has_parameters(self) -> bool:
        """Whether its parameters make its curve, so that series can share them and be compared in them."""
        return self.has_formula

    def check_series(self, x: Iterable[Array]) -> None:  # noqa: B027
        """Refuse series with these x, if its curve on each is not that on them all."""

    def require_formula(self) -> None:  # noqa: B027
        """Refuse to be written out as an equation or as code, if it cannot be."""

    def loss_for(self, asked: Loss) -> Loss:
        """Return the loss that it is fitted in, which is another only if it cannot take the one that was asked for."""
        return asked

    @property
    def pure_numbers(self) -> frozenset[float]:
        """The numbers in its formulas that hide no unit, though they are not round."""
        return frozenset()

    def check_units(self, x_units: Sequence[str]) -> None:  # noqa: B027
        """Refuse predictors in units with which the parameters would not be what they are said to be."""

    def parsed(self, predictors: Sequence[str]) -> "Formula":
        return _parse(self.expression(predictors), self.variables(predictors), self.may_be_constant)

    @property
    def may_be_constant(self) -> bool:
        """Whether its expression may have no x in it."""
        return self.direct

    def parameters(self, predictors: Sequence[str]) -> Sequence[str]:
        return self.parsed(predictors).parameters

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        """Return what people read off its parameters. Any exponential has a doubling time or a half-life."""
        return exponential_times(self.parsed(predictors))

    def components(self, params: Mapping[str, float]) -> Sequence[Component]:
        """Return the rows of its table of components, from left to right for a curve with these parameters."""
        return ()

    @property
    def summands(self) -> Mapping[str, str]:
        """The formulas of the curves that add up to it, by name, if those are worth drawing and exporting."""
        return {}

    def limits(self, sample: Sample, options: ParameterOptions) -> ParameterOptions:
        """Return the options with the bounds that its own `solve` keeps to, for a solver that takes its formula."""
        return options

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        """Return the best curve for rows that are on the minimised scale."""
        from leastwise.fitting.solvers.search.solve import fit_formula

        names = list(sample.predictors)
        return fit_formula(self.parsed(names), self._renamed(sample), loss, options, self.expression(names))

    def solve_with_noise(self, sample: Sample, loss: Loss, noise: Noise, options: ParameterOptions) -> Solution | None:
        """Return the whole fit if the model minimises more than the loss, which the general methods would undo."""
        return None

    def solve_linked(self, sample: Sample, family: Family, options: ParameterOptions) -> Solution | None:
        """Return the best curve under this family if the model is a generalised linear one, which needs no search."""
        if self.direct:
            return None
        from leastwise.fitting.solvers.likelihood.linked import fit_linked

        return fit_linked(self.parsed(list(sample.predictors)), family, self._renamed(sample), options)

    def curve_at(self, sample: Sample, values: Mapping[str, float]) -> Curve:
        """Return the curve at these values of the parameters, with 1 for any that are not given."""
        from leastwise.fitting.solvers.search.solve import curve_at

        return curve_at(self.parsed(list(sample.predictors)), self._renamed(sample), values)

    @property
    def is_its_formula(self) -> bool:
        """Whether its fit is that of its expression, so that many series can be fitted at once as that."""
        return not self.chooses and (self.direct or type(self).solve is Model.solve)

    @property
    def linearized(self) -> "Model | None":
        """The model that fits the same curves to ln y in one step, if there is one."""
        return None

    @property
    def is_chance(self) -> bool:
        """Whether it runs from 0 to 1, so that `auto` tries it for k of n alone."""
        return False

    def wider(self) -> Iterator[tuple[str, "Model"]]:
        """Yield models of its family that can follow more bends, the least change first, each with a description."""
        return iter(())

    @property
    def typed_names(self) -> Sequence[str]:
        """The names that the user wrote in it, as against those that the model gave."""
        return ()

    @property
    def bends(self) -> bool:
        """Whether it can draw anything but a straight line."""
        return True

    @property
    def heights(self) -> tuple[str, ...]:
        """The parameters that are the amplitudes of its peaks and waves, which must stand out from the noise."""
        return ()

    @property
    def centres(self) -> tuple[str, ...]:
        """The parameters that are the places of its peaks, which must lie among the data."""
        return ()

    @property
    def places(self) -> tuple[str, ...]:
        """The parameters that are the x of its peaks or breaks, if it is put together from such parts."""
        return ()

    @property
    def x_values(self) -> tuple[str, ...]:
        """The parameters that are values of x, and so are dates where x is."""
        return self.centres

    def meanings_for(self, predictors: Sequence[str]) -> Mapping[str, str]:
        """Return what each parameter is, with predictors of these names."""
        return self.meanings

    def _renamed(self, sample: Sample) -> Sample:
        names = self.variables(list(sample.predictors))
        return replace(sample, predictors=dict(zip(names, sample.predictors.values(), strict=True)))


def as_title(text: str) -> str:
    """Return a formula or a name, cut to the length that a legend has room for."""
    return text if len(text) <= 32 else f"{text[:31]}…"


def letters(name: str) -> str:
    """Return a name without its case, spaces and dashes, which do not matter."""
    return re.sub(r"[\s_–-]", "", name.lower())


@lru_cache(maxsize=128)
def _parse(text: str, columns: tuple[str, ...], may_be_constant: bool) -> "Formula":
    from leastwise.fitting.formula.parse import parse

    formula = parse(text, columns, may_be_constant=may_be_constant)
    # An equation in one predictor is written in x, like every other model's.
    return replace(formula, spellings=("x",) * len(formula.variables)) if len(columns) == 1 else formula


_KINDS: list[type[Model]] = []
K = TypeVar("K", bound=type[Model])


def register(kind: K) -> K:
    """Offer a class of models to Python, the page and the command line."""
    _KINDS.append(kind)
    return kind


def model_kinds() -> list[type[Model]]:
    """Return the registered classes, in order."""
    return sorted(_KINDS, key=lambda kind: kind.place)


def offered_models() -> list[Model]:
    return [model for kind in model_kinds() for model in kind.offered()]
