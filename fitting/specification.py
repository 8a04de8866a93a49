"""All that decides a fit, apart from its data."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.noise import Noise
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.models.base import Model
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample


@dataclass(frozen=True, kw_only=True)
class Specification:
    """A refit is a changed copy of this, and a cache key is its `repr` with the data's identity.

    So a field that is added here reaches both.
    """

    model: Model
    loss: Loss = field(default_factory=LeastSquares)
    noise: Noise = field(default_factory=Noise)
    options: ParameterOptions = field(default_factory=ParameterOptions)
    shared: tuple[str, ...] = ()
    """The parameters that have one value for all series, where several are fitted."""
    bin_width: float | None = None
    """Each y is for a bin of this width around its x, and is compared with the model's mean over that bin."""
    time_unit: str = "day"
    time_origin: Any = None
    """The date that is x = 0, if not the earliest one."""
    x_units: tuple[str, ...] = ()
    y_unit: str = ""
    """The units of the predictors and of y, where they are known. They change no number."""

    def __post_init__(self) -> None:
        self.model.check_units(self.x_units)

    @property
    def method(self) -> str:
        """What is minimised, in words that can follow "a fit in"."""
        if (family := self.noise.family) is None:
            return str(self.loss)
        return f"the likelihood of {family.subject}" if family.counted else f"{self.loss} with {family.subject}"

    def estimator(self, sample: Sample) -> str:
        """Return the method's name in a methods paragraph, as words that can follow "fitted by"."""
        if self.noise.counted:
            return "maximum likelihood"
        name = self.model.loss_for(self.loss).estimator
        return name if sample.x_sigma is None else f"{name} (orthogonal distance regression)"

    def with_noise(self, **changes: Any) -> Self:
        return replace(self, noise=replace(self.noise, **changes))

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))
