"""A model that is put together from like parts, such as peaks or breaks, each of which has a place on x."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from leastwise.fitting.models.base import Model


class Assembled(Model):
    """The page lets a person add, drag, pin and remove the parts of any such model.

    Where every place has a start or is fixed, `solve` must go downhill from there, with no search, and each part must
    keep its name. So a part stays where a person has put it.
    """

    part: ClassVar[str]
    """What one part is called."""
    most: ClassVar[int]
    """How many parts there can be."""
    keeps_order: ClassVar[bool] = True
    """Whether no part can pass another."""

    @property
    @abstractmethod
    def places(self) -> tuple[str, ...]:
        """The parameter that is each part's x. There are none while the number of parts is left to the data."""

    @property
    def x_values(self) -> tuple[str, ...]:
        return self.places

    @property
    def widths(self) -> tuple[str, ...]:
        """The parameter that is each part's width, if parts have one. Each then has a curve among the `summands`."""
        return ()

    @property
    def outline(self) -> tuple[str, ...]:
        """The parameters whose starts put every part back as it was."""
        return *self.places, *self.widths

    @abstractmethod
    def counted(self, count: int | None) -> "Assembled":
        """Return the same kind of model with so many parts, or with None as many as the data show."""

    @abstractmethod
    def rearranged(self, order: Sequence[int | None]) -> tuple["Assembled", dict[str, str]]:
        """Return the model that has these of its parts, counted from 0, with a new part for each None.

        With it comes the new name of each parameter and usual quantity that is still there, by its old name.
        """
