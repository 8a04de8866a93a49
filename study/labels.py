"""The names of fits and their curves, for legends and tables."""

from collections.abc import Callable

from leastwise.fitting.losses.base import loss_kind
from leastwise.fitting.losses.families import Family
from leastwise.study.axis import Axis
from leastwise.study.fit import Fit, Norm
from leastwise.study.model import Study
from leastwise.study.record import Range


def model_label(fit: Fit, predictors: int = 1) -> str:
    return fit.resolved.title_with(predictors) + (" (fit of ln y)" if fit.linearize else "")


def norm_label(fit: Fit, norm: Norm, family: Family | None = None) -> str:
    """Return the name of what a curve minimises. With its study's `family`, that is said too."""
    label, asked = loss_kind(norm).title.format(fit.tuning(norm)), fit.loss(norm)
    if (taken := fit.resolved.loss_for(asked)) is not asked:
        label = f"{str(taken).capitalize()} (in place of {label.lower()})"
    return label if family is None else family.title if family.counted else f"{label}, {family.title}"


def window_label(axis: Axis, window: Range, digits: int = 7) -> str:
    low, high = (axis.text(end, digits) for end in window)
    if low and high:
        return f"{low} to {high}"
    return f"from {low}" if low else f"up to {high}" if high else "all x"


def bounds_label(name: str, ends: Range) -> str:
    low, high = ends
    return ("" if low is None else f"{low:g} ≤ ") + name + ("" if high is None else f" ≤ {high:g}")


def _constraints_label(fit: Fit) -> str:
    parts = [f"{name} = {value:g}" for name, value in sorted(fit.fixed.items())]
    parts += [bounds_label(name, ends) for name, ends in sorted(fit.bounds.items())]
    parts += [f"{name} shared" for name in sorted(fit.shares)]
    return ", ".join(parts) or "all free"


def fit_labels(study: Study, axis: Axis) -> list[str]:
    """Return what tells each fit from the others: its model, window or fixed values. A lone fit gets no label."""
    if len(study.fits) == 1:
        return [""]
    aspects: list[Callable[[Fit], str]] = [
        lambda fit: model_label(fit, len(study.x)),
        lambda fit: window_label(axis, fit.window),
    ]
    labels = [[describe(fit) for describe in aspects if len(set(map(describe, study.fits))) > 1] for fit in study.fits]
    for fit, parts in zip(study.fits, labels, strict=True):
        if len({_constraints_label(other) for other in study.fits if other.model == fit.model}) > 1:
            parts.append(_constraints_label(fit))
    return [", ".join(parts) for parts in labels]


def curve_labels(study: Study, axis: Axis) -> dict[tuple[int, Norm], str]:
    """Return a different label for each curve, by its fit's position and its norm. A lone curve gets none."""
    norms = {(at, norm): norm_label(fit, norm) for at, fit in enumerate(study.fits) for norm in fit.norms}
    fits, several_norms = fit_labels(study, axis), len(set(norms.values())) > 1
    labels = {
        key: ", ".join(filter(None, [fits[key[0]], norm if several_norms else ""])) for key, norm in norms.items()
    }
    taken = list(labels.values())
    return {
        (at, norm): label if taken.count(label) == 1 else f"Fit {at + 1}{', ' if label else ''}{label}"
        for (at, norm), label in labels.items()
    }
