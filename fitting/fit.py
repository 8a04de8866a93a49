"""The ways in: check the arguments, and fit the model or choose one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Never

from leastwise.fitting.arguments import OF_THE_ROWS, read_specified, specify_for, with_dates_counted
from leastwise.fitting.conversion import Conversion
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.losses.base import Loss
from leastwise.fitting.ranges import rows_in_ranges
from leastwise.fitting.result import Result
from leastwise.fitting.sample import Sample
from leastwise.fitting.solve import solve
from leastwise.fitting.specification import Specification


def fit(
    x: Any,
    y: Any,
    model: str | Callable[..., Any] = "poly1",
    *,
    norm: float = 2,
    quantile: float | None = None,
    loss: str | Loss | None = None,
    tolerance: float | None = None,
    split: bool = False,
    max_degree: int | None = None,
    x_range: tuple[Any, Any] | None = None,
    y_range: tuple[float | None, float | None] | None = None,
    leave_out_x: Sequence[tuple[Any, Any]] | tuple[Any, Any] | None = None,
    trials: Any = None,
    scatter: str = "even",
    sigma: Any = None,
    absolute_sigma: bool = True,
    x_sigma: Any = None,
    linearize: bool = False,
    bin_width: float | None = None,
    start: Mapping[str, float | None] | Sequence[float | None] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    search: bool = True,
    follow: Mapping[str, float] | None = None,
    time_unit: str = "day",
    time_origin: Any = None,
    x_unit: str | Sequence[str] = "",
    y_unit: str = "",
    rows: Any = None,
    quantities: Mapping[str, str] | Sequence[str] | str = (),
    **unknown: Never,
) -> Result:
    """Fit `model` to the points. Rows with a missing or infinite value are left out, and named in a note.

    Args:
        x: Numbers or dates; for several predictors a mapping, a DataFrame or a matrix (x1, x2, …).
        y: One number for each row.
        model: `poly0` to `poly30`, a catalogue name, a formula, or `design` if x is a design matrix.
            Or a function of x and then its parameters, as for `curve_fit`; their defaults are taken as starts.
        norm: Any p from 1 to math.inf.
        quantile: Leave this share of the points below the curve. It implies norm 1.
        loss: A registered loss or its key, in place of a norm or a quantile. `poisson` is for counts. `binomial` is
            for y successes in so many `trials`, and the model then gives the chance of one.
        tolerance: In place of a model, find the polynomial with the fewest terms that is this close to every row.
        split: If no one polynomial meets the tolerance, split the range into pieces that do.
        max_degree: The highest degree that a tolerance may take, if not 30, or 8 in a piece.
        x_range, y_range: Fit only the rows from low to high, with the ends. Either end may be None.
        leave_out_x: Stretches of x whose rows are not fitted, each such a pair, as for a solvent front.
        trials: The n of k of n, for each row or for all.
        scatter: `relative` if the standard deviation of y grows as the fitted curve does, or `sqrt` if as its root.
        sigma: The standard deviation of y, for each row or for all.
        absolute_sigma: If False, sigma gives weights only, and errors are scaled by the scatter.
        x_sigma: The standard deviation of x, for an orthogonal fit in norm 2.
        linearize: Minimise the errors of ln y. The model stays one of y.
        bin_width: x holds the centres of a histogram's bins of this width, and the model is averaged over each.
        start, fixed, bounds: Values, and (low, high) pairs, by parameter name. Where x holds dates, a break or a
            peak's centre takes dates too.
        search: If False, go to the minimum nearest to `start` and look no further.
        follow: An earlier result's `params`, to stay with its minimum while the data move.
        time_unit: What dates are counted in: second, minute, hour, day, week or year.
        time_origin: The date that is x = 0, if not the earliest one.
        x_unit, y_unit: Units such as `m` and `s^2`, from which those of the parameters follow. One for each predictor.
            By default they are those of pandas columns named like `Time (s)`, or in their `attrs["units"]`.
        rows: Each row's number in messages, if not 1, 2, 3, …
        quantities: Formulas of the parameters by name, such as `{"g": "4*pi^2/slope"}`, for the result's `table`.
        unknown: Any other option, such as scipy's `p0`, is refused with what to do instead.

    Raises:
        InputError: The input cannot be used; the message says why.
    """
    specification = specify_for(
        x,
        y,
        model,
        loss=loss,
        scatter=scatter,
        norm=norm,
        quantile=quantile,
        tolerance=tolerance,
        split=split,
        max_degree=max_degree,
        absolute_sigma=absolute_sigma,
        linearize=linearize,
        bin_width=bin_width,
        start=start,
        fixed=fixed,
        bounds=bounds,
        search=search,
        follow=follow,
        time_unit=time_unit,
        time_origin=time_origin,
        x_unit=x_unit,
        y_unit=y_unit,
        **unknown,
    )
    columns = {"x": x, "y": y, "sigma": sigma, "x_sigma": x_sigma, "trials": trials, "rows": rows}
    result = fit_specified(specification, **columns, x_range=x_range, y_range=y_range, leave_out_x=leave_out_x)
    if not quantities:
        return result
    from leastwise.fitting.inference.quantities import with_quantities

    return with_quantities(result, quantities)


def fit_specified(specification: Specification, **columns: Any) -> Result:
    """Fit the columns, which are x, y, sigma, x_sigma, trials, rows and the ranges as `fit` takes them."""
    sample, conversion = read_columns(specification, **columns)
    specification = with_dates_counted(specification, sample, conversion)
    if not specification.model.chooses:
        return solve(specification, sample, conversion)
    from leastwise.fitting.inference.selection import best_model  # It loads scipy, which a plain fit does not need.

    return best_model(specification, sample, conversion)


class Ranking(Displayed, tuple[Result, ...]):
    """The fits of the models that were tried, best first."""


def find_model(x: Any, y: Any, *, progress: Callable[[int, int], object] | None = None, **options: Any) -> Ranking:
    """Return every candidate model that applies to the data, fitted with the options of `fit`.

    First comes the simplest model that no other beats by more than chance, and then the rest, lowest AICc first.
    `progress(done, total)` is called after each.
    """
    from leastwise.fitting.inference.selection import rank_models

    columns = {name: options.pop(name, None) for name in OF_THE_ROWS}
    specification = specify_for(x, y, "auto", **options)
    return Ranking(rank_models(specification, *read_columns(specification, x=x, y=y, **columns), progress))


def read_columns(specification: Specification, **columns: Any) -> tuple[Sample, Conversion]:
    sample, conversion = read_given(specification, **columns)
    return specification.noise.read(sample), conversion


def read_given(
    specification: Specification, x_range: Any = None, y_range: Any = None, leave_out_x: Any = None, **columns: Any
) -> tuple[Sample, Conversion]:
    """Return the complete rows before the noise has read them, so that it can take or refuse each part of them."""
    return rows_in_ranges(*read_specified(specification, **columns), x_range, y_range, leave_out_x)
