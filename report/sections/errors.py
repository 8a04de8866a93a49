"""How far each curve is from its points, and which curve is best by each measure."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from leastwise.lazy import lazy
from leastwise.report.sections.subfit import SubfitReport

METRIC_LABELS = {
    "e1": "E1",
    "e2": "E2",
    "einf": "E∞",
    "ep": "Ep",
    "rss": "RSS",
    "r2": "R²",
    "chi2": "χ²",
    "deviance": "Deviance",
    "scale": "Robust scale",
    "robust_r2": "Robust R²",
}
"""The headings of a result's metrics in files. Ep is always the error in the norm that was minimised."""
METRIC_NAMES = METRIC_LABELS | {
    "e1": "Mean error (E1)",
    "e2": "RMS error (E2)",
    "einf": "Largest error (E∞)",
    "ep": "Minimised error (Ep)",
    "rss": "Sum of squares (RSS)",
}
"""The same in plain words, for people to read."""
_SPECIAL = ("deviance", "scale", "robust_r2")
"""The metrics that only some kinds of fit have."""


class Measure(NamedTuple):
    name: str
    label: str
    meaning: str


class ErrorTable:
    """The errors that can be compared between subfits. Its p-mean is at one p for all, and is labelled by that p."""

    def __init__(self, fitted: Sequence[SubfitReport], p: float) -> None:
        self.measures = [
            Measure("e1", "E1", "the mean absolute residual"),
            Measure("e2", "E2", "the root mean square residual"),
            Measure("einf", "E∞", "the largest residual"),
            Measure("at_p", f"E{p:.15g}", f"the p-mean of the residuals at p = {p:.15g}"),
            Measure("r2", "R²", "the share of the variance about the mean of y that the fit explains"),
        ]
        self._fitted, self._p = fitted, p
        self._rivals: dict[object, list[SubfitReport]] = defaultdict(list)
        for each in fitted:
            self._rivals[each.subfit.group, each.subfit.extent].append(each)

    @lazy
    def values(self) -> dict[SubfitReport, dict[str, float | None]]:
        return {each: {name: self.value(each, name) for name, *_ in self.measures} for each in self._fitted}

    @property
    def rows_differ(self) -> bool:
        """Whether the curves were fitted to different numbers of rows."""
        return len({each.result.n for each in self._fitted}) > 1

    def value(self, each: SubfitReport, name: str) -> float | None:
        return each.result.error(self._p) if name == "at_p" else each.result.metrics.get(name)

    def names(self, curves: Sequence[SubfitReport]) -> dict[str, str]:
        """Return the measures that are worth showing for these curves, each with its name in plain words."""
        names = {name: METRIC_NAMES[name] for name in ("e1", "e2", "einf")}
        if any(each.subfit.fit.tuning(each.subfit.norm) == self._p for each in self._fitted):
            names["at_p"] = f"Power mean (E{self._p:g})"
        special = (name for name in _SPECIAL if any(self.value(each, name) is not None for each in curves))
        return names | {name: METRIC_NAMES[name] for name in ("r2", *special)}

    def is_best(self, each: SubfitReport, name: str) -> bool:
        """Return whether there are other subfits on the same rows, and none of them beats this one by a measure."""
        rivals = self._rivals[each.subfit.group, each.subfit.extent]
        if len(rivals) < 2 or name in _SPECIAL:
            return False
        values = {rival: value for rival in rivals if (value := self.value(rival, name)) is not None}
        losses = {rival: 1 - value if name == "r2" else value for rival, value in values.items()}
        return each in losses and losses[each] <= min(losses.values()) * (1 + 1e-9)
