"""Curves in pieces: `segments(n)` for joined lines, and `levels(n)` for steps. Either has n - 1 breaks."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, Self

from leastwise.errors import InputError, count
from leastwise.fitting.curve import Solution
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.models.base import Component, Model, register
from leastwise.fitting.models.usual import UsualQuantity
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample

MOST_PIECES = 20


@dataclass(frozen=True, kw_only=True)
class Pieces(Assembled):
    """A curve in pieces. Its parts are the breaks, which are named break1, break2, … from left to right."""

    pieces: int | None
    """How many pieces there are, or None if that is left to the data."""

    part, place, has_breaks = "break", 4, True
    most = MOST_PIECES - 1
    word: ClassVar[str]
    """Its name in a model's text."""
    label: ClassVar[str]
    """Its name in the page's list."""
    own: ClassVar[str]
    """The parameter that each piece has, less the piece's number."""
    noun: ClassVar[str]
    """What one piece is, in a methods paragraph."""
    joined: ClassVar[bool]
    """Whether the pieces meet."""

    @classmethod
    def of(cls, pieces: int | None) -> Self:
        shown = range(1, min(pieces or 0, MOST_PIECES) + 1)
        meanings = {f"{cls.own}{k}": f"{cls.own} of piece {k}" for k in shown}
        meanings |= {f"break{k}": f"x at which piece {k + 1} begins" for k in shown[:-1]}
        title = cls.label if pieces is None else f"{pieces} {cls.word.removesuffix('s' * (pieces == 1))}"
        name = f"{cls.word}({'auto' if pieces is None else pieces})"
        return cls(name, title, "Pieces", meanings | cls._other_meanings(pieces), pieces=pieces)

    @classmethod
    def _other_meanings(cls, pieces: int | None) -> dict[str, str]:
        return {}

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls.of(None)]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        return ()

    @classmethod
    def read(cls, text: str) -> Model | None:
        """Read the text. A count that is no whole number gives a model that is refused when it is used."""
        pattern = rf"\s*{cls.word}\s*(?:\(\s*(?:auto|([-+]?[\d.]{{1,12}}))?\s*\)\s*)?"
        if not (match := re.fullmatch(pattern, text, re.IGNORECASE)):
            return None
        if match[1] is None or match[1].isdecimal():
            return cls.of(None if match[1] is None else int(match[1]))
        return replace(cls.of(0), name=f"{cls.word}({match[1]})")

    @property
    def entry(self) -> tuple[str, str]:
        return self.word, self.label

    @property
    def chooses(self) -> bool:
        return self.pieces is None

    @property
    def direct(self) -> bool:  # type: ignore[override]
        return self.pieces == 1

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(name for name in self.meanings if name.startswith("break"))

    def counted(self, count: int | None) -> Self:
        return self.of(None if count is None else count + 1)

    def rearranged(self, order: Sequence[int | None]) -> tuple[Self, dict[str, str]]:
        """A piece keeps its parameter only if it keeps the breaks at both its ends."""
        model, ends = self.counted(len(order)), [-1, *order, len(self.places)]
        names = {f"break{old + 1}": f"break{new}" for new, old in enumerate(order, 1) if old is not None}
        for new, (left, right) in enumerate(pairwise(ends), 1):
            if left is not None and right == left + 1:
                names[f"{self.own}{left + 2}"] = f"{self.own}{new}"
        if list(order[:1]) == ([0] if self.places else []):
            names |= {name: name for name in self._other_meanings(self.pieces)}
        return model, names

    def as_fitted(self, params: Mapping[str, float]) -> Self:
        return self.of(sum(name.startswith(self.own) for name in params))

    def described(self, predictors: Sequence[str]) -> str:
        return f"a model of {f'{self.noun}s' if self.pieces is None else count(self.pieces, self.noun)}"

    @property
    def choice(self) -> str:
        return "The number of pieces was the fewest that no larger number beat in an F test." * self.chooses

    def expression(self, predictors: Sequence[str]) -> str:
        return self._formula(self.pieces) if self.pieces and 0 < self.pieces <= MOST_PIECES else self.name

    @abstractmethod
    def _formula(self, pieces: int) -> str:
        """Return the formula of so many pieces."""

    def variables(self, predictors: Sequence[str]) -> tuple[str, ...]:
        if self.pieces is not None and not 1 <= self.pieces <= MOST_PIECES:
            raise InputError(f"In {self.name}, the count must be a whole number from 1 to {MOST_PIECES}, or auto.")
        return super().variables(predictors)

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        return ()

    def components(self, params: Mapping[str, float]) -> Sequence[Component]:
        return [Component(f"Piece {k}", list(self._cells(k))) for k in range(1, (self.pieces or 0) + 1)]

    def _cells(self, piece: int) -> Iterator[UsualQuantity]:
        own, dimension = self.own, "y/x" if self.joined else "y"
        yield UsualQuantity(own, own.title(), f"{own}{piece}", dimension)
        if piece == 1:
            return
        yield UsualQuantity("change", f"Change of {own}", f"{own}{piece} - {own}{piece - 1}", dimension)
        yield UsualQuantity("start", "Begins at", f"break{piece - 1}", "place")
        if self.joined:
            rises = (f" + slope{k}*(break{k} - break{k - 1})" for k in range(2, piece))
            yield UsualQuantity("start_y", "y there", f"y1{''.join(rises)}", "y")

    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        if not self.places:
            return super().solve(sample, loss, options)
        # The solver loads the formula language, so it is imported on first use.
        from leastwise.fitting.solvers.pieces.solve import Shape, fit_pieces

        shape = Shape(self.places, self.joined)
        return fit_pieces(self.parsed(list(sample.predictors)), shape, self._renamed(sample), loss, options)

    def solve_linked(self, sample: Sample, family: Family, options: ParameterOptions) -> None:
        """Return None, since no pieces are a generalised linear model."""

    def ladder(self) -> Sequence[Model]:
        return [self.of(pieces) for pieces in range(1, MOST_PIECES + 1)] if self.chooses else ()

    def wider(self) -> Iterator[tuple[str, Model]]:
        for pieces in range((self.pieces or MOST_PIECES) + 1, MOST_PIECES + 1)[:2]:
            yield f"{pieces} {self.word}", self.of(pieces)


@register
class Segments(Pieces):
    """Straight lines that meet at the breaks."""

    word, label, own, joined = "segments", "Joined lines", "slope", True
    noun = "joined straight line"

    @classmethod
    def _other_meanings(cls, pieces: int | None) -> dict[str, str]:
        return {} if pieces is None else {"y0": "y at x = 0"} if pieces == 1 else {"y1": "y at the first break"}

    def _formula(self, pieces: int) -> str:
        if pieces == 1:
            return "y0 + slope1*x"
        beyond = [f"max(x - break{k}, 0)" for k in range(1, pieces)]
        lengths = ["min(x - break1, 0)", *(f"({start} - {end})" for start, end in pairwise(beyond)), beyond[-1]]
        return "y1" + "".join(f" + slope{k}*{length}" for k, length in enumerate(lengths, 1))


@register
class Levels(Pieces):
    """Constants, with a step at each break. A row at a break belongs to the piece on its right."""

    word, label, own, joined = "levels", "Steps", "level", False
    noun = "constant level"

    def _formula(self, pieces: int) -> str:
        if pieces == 1:
            return "level1"
        inner = (f"break{k} <= x < break{k + 1}" for k in range(1, pieces - 1))
        ranges = ["x < break1", *inner, f"x >= break{pieces - 1}"]
        return " + ".join(f"level{k}*({within})" for k, within in enumerate(ranges, 1))
