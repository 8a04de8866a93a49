"""Peaks on a polynomial baseline, such as `peaks(5, voigt, baseline=1)`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from leastwise.errors import InputError, count, join
from leastwise.fitting.curve import Solution
from leastwise.fitting.equation import round_start
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.losses.families import Family
from leastwise.fitting.losses.norms import LeastSquares
from leastwise.fitting.models.assembled import Assembled
from leastwise.fitting.models.base import Component, Model, letters, register
from leastwise.fitting.models.usual import UsualQuantity, width
from leastwise.fitting.options import ParameterOptions
from leastwise.fitting.sample import Sample
from leastwise.fitting.solvers.linear.polynomial import power_formula
from leastwise.fitting.solvers.peaks.limits import Extent, limited
from leastwise.fitting.solvers.peaks.shapes import ORIGIN, SHAPES, Peak

# The formula language and the solver are imported on first use, so that a polynomial does not wait for them.
if TYPE_CHECKING:
    from leastwise.fitting.formula.parse import Formula

MAX_PEAKS = 16
MAX_BASELINE = 6
SIGNS = {"": (1, -1), "up": (1,), "dips": (-1,), "mixed": (0,)}
"""The signs that all heights may have together, by the word for that. With 0 each has its own."""
_SHAPE_WORDS = {letters(name): name for name in SHAPES} | {
    "gauss": "gaussian",
    "lorentz": "lorentzian",
    "tailing": "emg",
    "exponentiallymodifiedgaussian": "emg",
}


@register
@dataclass(frozen=True, kw_only=True)
class Peaks(Assembled):
    """A sum of peaks. Make a changed copy with `changed`, so that its name follows."""

    count: int | None = None
    """None leaves it to the data."""
    shapes: tuple[str, ...] = ("pseudo-voigt",)
    """One key of `SHAPES` for all peaks, or one for each."""
    baseline: int | None = 1
    """Its degree, or None for no baseline."""
    sign: str = ""
    """A key of `SIGNS`."""
    one_width: bool = False
    """Whether all peaks have the same width, however many there are."""
    same_width: tuple[tuple[int, ...], ...] = ()
    """The numbers, from 1, of the peaks in each group that has one width. It is named after the first of them."""

    part, place, most, entry = "peak", 2, MAX_PEAKS, ("peaks", "Peaks")
    keeps_order = False
    solves_choice = names_by_place = True

    @classmethod
    def offered(cls) -> Sequence[Model]:
        return [cls("", "").changed()]

    @classmethod
    def candidates(cls) -> Sequence[Model]:
        return ()

    @classmethod
    def read(cls, text: str) -> Model | None:
        if re.fullmatch(r"\s*peaks\([^()]*", text, re.IGNORECASE):
            return _Misspelt(text, "Peaks", problem="The bracket after peaks is never closed; add “)”.")
        if not (match := re.fullmatch(r"\s*peaks(\s*)(?:\(([^()]*)\))?\s*", text, re.IGNORECASE)):
            return None
        try:
            return cls("", "").changed(**_read_settings(match[2] or ""))
        except InputError as refusal:
            # With a space before the bracket it may be a product, such as `peaks (x - 1)`.
            return None if match[1] else _Misspelt(text, "Peaks", problem=str(refusal))

    def changed(self, **changes: Any) -> "Peaks":
        """Return a copy with other values for some fields, or refuse those."""
        new = replace(self, **changes)
        new._check()
        groups = _merged(new.same_width)
        one_width = new.one_width or (len(groups) == 1 and len(groups[0]) == new.count)
        shapes = new.shapes[:1] if len(set(new.shapes)) == 1 else new.shapes
        new = replace(new, shapes=shapes, one_width=one_width, same_width=() if one_width else groups)
        return replace(new, name=new._text(), title=new._title(), meanings=dict(new._meanings()))

    def reshaped(self, position: int, shape: str) -> "Peaks":
        """Return the model in which the peak at this position, from 0, has another shape."""
        return self.changed(shapes=tuple(shape if k == position else old for k, old in enumerate(self.each_shape)))

    @property
    def each_shape(self) -> tuple[str, ...]:
        return self.shapes * (self.count or 0) if len(self.shapes) == 1 else self.shapes

    @property
    def peaks(self) -> tuple[Peak, ...]:
        """Each peak with the names of its parameters, by its number."""
        first = {number: group[0] for group in self.same_width for number in group}
        return tuple(
            Peak(number, SHAPES[shape], f"fwhm{1 if self.one_width else first.get(number, number)}")
            for number, shape in enumerate(self.each_shape, 1)
        )

    @property
    def chooses(self) -> bool:
        return self.count is None

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(peak.centre for peak in self.peaks)

    @property
    def widths(self) -> tuple[str, ...]:
        return tuple(peak.fwhm for peak in self.peaks)

    @property
    def outline(self) -> tuple[str, ...]:
        return *super().outline, *(peak.form for peak in self.peaks if peak.form)

    def counted(self, count: int | None) -> "Peaks":
        if count is None or self.count is None or not 0 <= count <= MAX_PEAKS:
            return self.changed(count=count, shapes=(self._usual_shape,), same_width=())
        return self.rearranged([k if k < self.count else None for k in range(count)])[0]

    def rearranged(self, order: Sequence[int | None]) -> tuple["Peaks", dict[str, str]]:
        numbers = {old + 1: new for new, old in enumerate(order, 1) if old is not None}
        shapes = tuple(self._usual_shape if old is None else self.each_shape[old] for old in order)
        groups = tuple(tuple(numbers[old] for old in group if old in numbers) for group in self.same_width)
        model = self.changed(count=len(order), shapes=shapes or (self._usual_shape,), same_width=groups)
        names = {name: name for name in (*self._coefficients, ORIGIN) if name in self.meanings}
        for old, new in numbers.items():
            names.update(zip(_names(self.peaks[old - 1]), _names(model.peaks[new - 1]), strict=True))
        return model, names

    def described(self, predictors: Sequence[str]) -> str:
        shapes = f" ({join([SHAPES[shape].title for shape in self.shapes])})" * (len(self.shapes) > 1)
        return " ".join([f"a model of {self.title}{shapes}", *self.details])

    @property
    def details(self) -> list[str]:
        signs = {"up": ["pointing up"], "mixed": ["pointing up or down"]}.get(self.sign, [])
        widths = ["of one width"] * self.one_width
        widths += [f"with one width for peaks {join([*map(str, group)])}" for group in self.same_width]
        kinds = {None: "with no baseline", 0: "on a constant baseline", 1: "on a straight baseline"}
        baseline = kinds.get(self.baseline, f"on a polynomial baseline of degree {self.baseline}")
        return [*signs, *widths, baseline]

    @property
    def choice(self) -> str:
        return "The number of peaks was chosen from the data, by a penalised test of each." * self.chooses

    def as_fitted(self, params: Mapping[str, float]) -> "Peaks":
        if self.count is not None:
            return self
        return self.counted(len(list(takewhile(lambda k: f"centre{k + 1}" in params, range(MAX_PEAKS)))))

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name if self.count is None else " + ".join(self.summands.values()) or "0"

    def parsed(self, predictors: Sequence[str]) -> "Formula":
        """Return the formula, which is that of the baseline alone while the number of peaks is open."""
        return self.counted(0).parsed(predictors) if self.count is None else super().parsed(predictors)

    @property
    def may_be_constant(self) -> bool:
        return True

    @property
    def pure_numbers(self) -> frozenset[float]:
        """The coefficients of the polynomials that give a shape's width."""
        formulas = " ".join(SHAPES[shape].curve for shape in self.shapes)
        return frozenset(sign * float(text) for text in re.findall(r"\d\.\d{4,}", formulas) for sign in (-1, 1))

    @property
    def summands(self) -> Mapping[str, str]:
        curves = {f"Peak {peak.number}": peak.curve for peak in self.peaks}
        if self.baseline is not None:
            curves["Baseline"] = power_formula(self.baseline).replace("x", self._powers_of)
        return curves

    def quantities(self, predictors: Sequence[str]) -> Sequence[UsualQuantity]:
        found = []
        for peak in self.peaks:
            found.append(UsualQuantity(f"area{peak.number}", f"Area {peak.number}", peak.area, "x*y"))
            for name, (title, formula) in peak.shape.widths.items():
                found.append(width(f"{name}{peak.number}", f"{title} {peak.number}", peak.written(formula)))
        return found

    def components(self, params: Mapping[str, float]) -> Sequence[Component]:
        size = "abs({})".format if self.sign == "mixed" else str
        total = " + ".join(size(peak.area) for peak in self.peaks)
        return [
            Component(
                f"Peak {peak.number}",
                (
                    UsualQuantity("centre", "Centre", peak.centre, "place"),
                    UsualQuantity("height", "Height", peak.height, "y"),
                    UsualQuantity("fwhm", "Full width at half height", peak.fwhm, "x"),
                    UsualQuantity("area", "Area", peak.area, "x*y"),
                    UsualQuantity("share", "Share of the area", f"{size(peak.area)}/({total})"),
                ),
                peak.shape.title,
            )
            for peak in sorted(self.peaks, key=lambda peak: params[peak.centre])
        ]

    @np.errstate(all="ignore")
    def solve(self, sample: Sample, loss: Loss, options: ParameterOptions) -> Solution:
        from leastwise.fitting.solvers.peaks.doubts import crowded_peaks, faint_peaks
        from leastwise.fitting.solvers.peaks.solve import PeakSolver

        def free(model: Model) -> int:
            return len(set(model.meanings) - set(options.fixed))

        options = self._with_origin(sample, options)
        model = self.as_fitted(options.follow) if options.follow else self
        sample = self._renamed(sample)
        solver = PeakSolver(sample, loss, options, self._coefficients, SIGNS[self.sign])
        if model.count is not None:
            solution = solver.finished(solver.found(model.peaks, free(model)), model.parsed(["x"]))
            faint = tuple(faint_peaks(model.peaks, solution.curve, sample))
            return replace(solution, notes=(*faint, *solution.notes), doubtful=bool(faint))
        found, notes = solver.counted(
            lambda size: self.counted(size).peaks, MAX_PEAKS, lambda size: free(self.counted(size))
        )
        solution = solver.finished(found, self.counted(found.size).parsed(["x"]))
        return solution.with_notes([*notes, *crowded_peaks(found.search.peaks, solution.curve)])

    def limits(self, sample: Sample, options: ParameterOptions) -> ParameterOptions:
        (sign, *others), options = SIGNS[self.sign], self._with_origin(sample, options)
        if others:
            params = self.solve(sample.thinned(2000), LeastSquares(), options).curve.params
            sign = 1 if sum(params[peak.height] for peak in self.peaks) >= 0 else -1
        return limited(options, self.peaks, Extent.of(sample.x), sign)

    def solve_linked(self, sample: Sample, family: Family, options: ParameterOptions) -> None:
        """Return None, since a sum of peaks is no generalised linear model."""

    def _with_origin(self, sample: Sample, options: ParameterOptions) -> ParameterOptions:
        """Hold the origin of a curved baseline near the data if 0 is far, where its powers would cancel."""
        from leastwise.fitting.solvers.search.origin import is_far

        if ORIGIN not in self.meanings or ORIGIN in options.fixed:
            return options
        low, high = float(sample.x.min()), float(sample.x.max())
        return options.holding(ORIGIN, round_start(low, high) if is_far(low, high, 1) else 0)

    @property
    def _powers_of(self) -> str:
        """What the baseline is a polynomial in."""
        return f"(x - {ORIGIN})" if (self.baseline or 0) > 1 else "x"

    @property
    def _coefficients(self) -> list[str]:
        return [] if self.baseline is None else [f"c{power}" for power in range(self.baseline + 1)]

    @property
    def _usual_shape(self) -> str:
        return max(self.shapes, key=self.shapes.count)

    def _check(self) -> None:
        if (self.count or 0) < 0:
            raise InputError(f"The number of peaks must be from 0 to {MAX_PEAKS}, or auto; not {self.count}.")
        if (self.count or 0) > MAX_PEAKS:
            raise InputError(f"A fit holds up to {MAX_PEAKS} peaks, not {self.count}; fit a stretch of x at a time.")
        if self.baseline is not None and not 0 <= self.baseline <= MAX_BASELINE:
            raise InputError(f"The baseline's degree must be from 0 to {MAX_BASELINE}, or none; not {self.baseline}.")
        if unknown := set(self.shapes) - set(SHAPES) or {self.sign} - set(SIGNS):
            raise _unknown(min(unknown))
        peaks = "a number of peaks that is left to the data" if self.count is None else count(self.count, "peak")
        if len(self.shapes) not in (1, self.count) or not self.shapes:
            raise InputError(f"There are {len(self.shapes)} shapes for {peaks}; give one for all, or one for each.")
        if beyond := [number for group in self.same_width for number in group if not 0 < number <= (self.count or 0)]:
            raise InputError(f"same_width names peak {beyond[0]}, but the model has {peaks}.")

    def _text(self) -> str:
        groups = ["all"] if self.one_width else ["+".join(map(str, group)) for group in self.same_width]
        words = ["auto" if self.count is None else str(self.count), *self.shapes, f"baseline={self.baseline}".lower()]
        return f"peaks({', '.join(filter(None, [*words, self.sign, *(f'same_width={each}' for each in groups)]))})"

    def _title(self) -> str:
        noun = "dip" if self.sign == "dips" else "peak"
        if len(self.shapes) == 1:
            noun = f"{SHAPES[self.shapes[0]].title} {noun}"
        return f"{noun}s" if self.count is None else count(self.count, noun)

    def _meanings(self) -> Iterator[tuple[str, str]]:
        for peak in self.peaks:
            sharing = [str(other.number) for other in self.peaks if other.fwhm == peak.fwhm]
            yield peak.height, f"height of peak {peak.number} above the baseline"
            yield peak.centre, f"x at the top of peak {peak.number}"
            yield peak.fwhm, f"full width at half height of peak{'s' * (len(sharing) > 1)} {join(sharing)}"
            if peak.shape.form:
                yield peak.form, peak.shape.form.meaning
        for power, name in enumerate(self._coefficients):
            at_origin = f"the baseline at x = {'0' if self._powers_of == 'x' else ORIGIN}"
            yield (
                name,
                f"the baseline's coefficient of {self._powers_of}{f'^{power}' * (power > 1)}" if power else at_origin,
            )
        if self._powers_of != "x":
            yield ORIGIN, "where the baseline counts x from; it is chosen, not fitted"


@dataclass(frozen=True, kw_only=True)
class _Misspelt(Model):
    """A text that begins as one for peaks does. As with a formula, its mistake shows when it is used."""

    problem: str

    def expression(self, predictors: Sequence[str]) -> str:
        return self.name

    def parsed(self, predictors: Sequence[str]) -> "Formula":
        raise InputError(self.problem)


def _read_settings(text: str) -> dict[str, Any]:
    """Return the fields that the words between the brackets give."""
    settings: dict[str, Any] = {}
    for word in filter(None, map(str.strip, text.split(","))):
        key, _, value = map(letters, word.replace("'", "").replace('"', "").rpartition("="))
        number = int(typed[0]) if (typed := re.search(r"-?\d{1,9}$", word)) and value == typed[0].strip("-") else None
        if key in ("", "n") and (number is not None or value == "auto") and "count" not in settings:
            settings["count"] = number
        elif key in ("", "shape") and value in _SHAPE_WORDS:
            settings["shapes"] = (*settings.get("shapes", ()), _SHAPE_WORDS[value])
        elif key == "baseline" and (number is not None or value == "none"):
            settings["baseline"] = number
        elif not key and value in SIGNS and "sign" not in settings:
            settings["sign"] = value
        elif key == "samewidth" and value == "all":
            settings["one_width"] = True
        elif key == "samewidth" and re.fullmatch(r"\d{1,9}(\+\d{1,9})+", value):
            settings["same_width"] = (*settings.get("same_width", ()), tuple(map(int, value.split("+"))))
        else:
            raise _unknown(word)
    if len(settings.get("shapes", ())) > 1:
        settings.setdefault("count", len(settings["shapes"]))
    return settings


def _unknown(word: str) -> InputError:
    return InputError(
        f"peaks does not know “{word:.40}”. It takes a count or auto; a shape, which is one of {join(list(SHAPES))}; "
        "baseline=DEGREE or baseline=none; up, dips or mixed; and same_width=1+2 or same_width=all."
    )


def _merged(groups: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
    """Return the groups in order, with those that have a peak in common made one, and none of a single peak."""
    merged: list[set[int]] = []
    for group in map(set, groups):
        touching = [other for other in merged if other & group]
        merged = [*(other for other in merged if not other & group), group.union(*touching)]
    return tuple(sorted(tuple(sorted(group)) for group in merged if len(group) > 1))


def _names(peak: Peak) -> list[str]:
    """Return the names of a peak's parameters and usual quantities."""
    quantities = [f"{name}{peak.number}" for name in ("area", *peak.shape.widths)]
    return [peak.height, peak.centre, peak.fwhm, *filter(None, [peak.form]), *quantities]
