"""The part of a study that sets up one fit: its model, norms, window and parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, TypeAlias

from pydantic import AfterValidator, Field, ValidationInfo, create_model, field_validator

from leastwise.fitting.losses.base import Loss, loss_kind, loss_kinds
from leastwise.fitting.losses.norms import LeastMaximum, LeastSquares
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.resolve import resolve
from leastwise.study.record import OPEN, FrozenRecord, Name, Range

MAX_FITS = 8
Norm: TypeAlias = Annotated[str, AfterValidator(lambda key: loss_kind(key).key)]
"""The key of a registered loss. The page calls them all norms."""
NORMS = tuple(loss_kinds())
DEFAULT_NORM = LeastSquares.key


class ParameterSettings(FrozenRecord):
    """Start values, fixed values and bounds, by the name of their parameter; and the parameters that series share."""

    start: dict[Name, float] = Field({}, max_length=64)
    fixed: dict[Name, float] = Field({}, max_length=64)
    bounds: dict[Name, Range] = Field({}, max_length=64)
    shared: tuple[Name, ...] = Field((), max_length=64)
    """Each has one value for all series, unless it is fixed. Without series they are kept, but not used."""


if TYPE_CHECKING:

    class LossSettings(FrozenRecord):
        p: float = 3.0

else:
    # It has a field for the setting of each registered loss, such as `p` and `quantile`.
    _SETTINGS = filter(None, (kind.setting for kind in loss_kinds().values()))
    _FIELDS = {setting.name: (float, Field(setting.default, **setting.limits)) for setting in _SETTINGS}
    LossSettings = create_model("LossSettings", __base__=FrozenRecord, **_FIELDS)


class Fit(LossSettings, ParameterSettings):
    """A model on an x window. It gives one subfit for each of its norms and each series shown."""

    model: str = Field("poly1", max_length=4000)
    linearize: bool = False
    norms: tuple[Norm, ...] = Field((DEFAULT_NORM,), max_length=len(NORMS), validate_default=True)
    window: Range = OPEN
    set_aside: ParameterSettings = ParameterSettings()
    """The settings of parameters that were edited out of the formula, and may be typed in again."""
    search: bool = True
    picks: dict[Norm, Annotated[int, Field(ge=0, le=99)]] = {}
    """For each norm, which of the other answers was picked; 0 is the best one."""
    id: int = Field(0, ge=0, lt=MAX_FITS)
    """Identifies a fit, and keeps its colours, while other fits come and go."""

    @field_validator("model")
    @classmethod
    def _one_spelling(cls, model: str) -> str:
        return resolve(model).name

    @field_validator("norms")
    @classmethod
    def _a_tolerance_has_one_norm(cls, norms: tuple[Norm, ...], known: ValidationInfo) -> tuple[Norm, ...]:
        return (LeastMaximum.key,) if resolve(known.data.get("model", "poly1")).tolerance else norms

    @property
    def resolved(self) -> Model:
        return resolve(self.model)

    @property
    def is_direct(self) -> bool:
        """Whether it is solved in one step, with no search."""
        model = self.resolved
        if model.tolerance:
            return False
        return bool(model.linearized and not (self.fixed or self.bounds)) if self.linearize else model.direct

    @property
    def shares(self) -> tuple[str, ...]:
        """The parameters that are shared and not fixed."""
        return tuple(name for name in dict.fromkeys(self.shared) if name not in self.fixed)

    def formula(self, x: Sequence[str]) -> str:
        """Return the model as a formula in these columns."""
        return self.resolved.expression(x)

    @property
    def main_norm(self) -> Norm:
        """The norm that is shown where there is room for only one: least squares if it is on, or else the first."""
        return DEFAULT_NORM if DEFAULT_NORM in self.norms or not self.norms else self.norms[0]

    def tuning(self, norm: Norm) -> float | None:
        """Return this fit's value of a loss's setting, if the loss has one."""
        setting = loss_kind(norm).setting
        return None if setting is None else getattr(self, setting.name)

    def loss(self, norm: Norm) -> Loss:
        return loss_kind(norm).of(self.tuning(norm))
