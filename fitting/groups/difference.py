"""The answer to "do they differ?", as numbers and as one sentence."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from leastwise.errors import join
from leastwise.fitting.equation import finite, number
from leastwise.fitting.extensions import Displayed
from leastwise.fitting.lack_of_fit import chance_in_words
from leastwise.fitting.models.words import in_words
from leastwise.fitting.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Difference(Displayed):
    """The test of one value for all series against one for each, and their values compared in pairs."""

    names: tuple[str, ...]
    """What was compared: parameters or one named quantity. It is empty for the whole curve."""
    labels: pd.Index
    """The series that were tested."""
    test: str
    """`F`, `likelihood ratio`, `robust F` or `Wald F`."""
    statistic: float
    dof: tuple[float, ...]
    """The degrees of freedom: two for an F, and one for the χ² of a likelihood ratio."""
    p: float
    """The chance of a statistic at least this large, if the series do not differ."""
    delta_aicc: float | None
    """The AICc with one value for all, less that with one for each. Above 0, it favours one for each."""
    level: float
    pairs: pd.DataFrame
    """A row for each pair: `group`, `against`, `difference` and `ratio`, each with `_low` and `_high`, and `p`.

    The intervals hold all together with the chance `level`, and `p` is corrected for the number of pairs too.
    """
    allows_for: str = ""
    """What the residuals show that the plain test does not assume, as a clause."""
    adjusted_p: float | None = None
    """The chance that allows for it, unless `p` does so already."""
    notes: tuple[str, ...] = ()
    nested: tuple[Result, Result] | None = None
    """A series' result with one value for all and with one for each, if the test is of their squares or deviances.

    A quantity that had to be made a parameter has none.
    """

    @property
    def differs(self) -> bool:
        """Whether the difference is beyond chance at this `level`."""
        return (self.p if self.adjusted_p is None else self.adjusted_p) < 1 - self.level

    @property
    def sentence(self) -> str:
        return f"{self.verdict} ({self.evidence}){self._sizes}."

    @property
    def verdict(self) -> str:
        """Whether the series differ, in words and with no numbers."""
        labels = [f"{each!s:.40}" for each in self.labels[:3]]
        series = join(labels) if len(self.labels) <= 3 else f"the {len(self.labels):,} series"
        among = f"{'between' if len(self.labels) == 2 else 'among'} {series}"
        names = join([in_words(name, first=self.differs and not at) for at, name in enumerate(self.names)])
        if not self.differs:
            return f"No difference in {names or 'the curve'} shows {among}"
        return f"{names} differ{'s' * (len(self.names) == 1)} {among}" if names else f"The curves of {series} differ"

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as strict JSON values."""
        pairs = [
            {key: str(value) if key in ("group", "against") else finite(value) for key, value in pair.items()}
            for pair in self.pairs.to_dict("records")
        ]
        return {
            "names": list(self.names),
            "test": self.test,
            "statistic": finite(self.statistic),
            "dof": [finite(each) for each in self.dof],
            **{key: getattr(self, key) for key in ("p", "adjusted_p", "allows_for", "delta_aicc", "level", "differs")},
            "text": self.sentence,
            "pairs": pairs,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        return self.sentence

    def __repr__(self) -> str:
        return "\n  ".join([self.sentence, *self.notes])

    @property
    def evidence(self) -> str:
        """The test's statistic and its p, in words."""
        dof = join([f"{each:,.0f}" if math.isfinite(each) else "∞" for each in self.dof])
        symbol = f"{self.test} χ²" if len(self.dof) == 1 else self.test
        parts = [f"{symbol} = {number(self.statistic, 3)} on {dof} degree{'s' * (dof != '1')} of freedom"]
        parts.append(chance_in_words(self.p))
        parts += [] if self.delta_aicc is None else [f"ΔAICc = {self.delta_aicc:,.1f}"]
        if not self.allows_for:
            return ", ".join(parts)
        adjusted = "" if self.adjusted_p is None else f"{chance_in_words(self.adjusted_p)} "
        return f"{', '.join(parts)}; {adjusted}allowing that {self.allows_for}"

    @property
    def _sizes(self) -> str:
        """The clause on how far two series differ, or on how many pairs do."""
        pairs = self.pairs.dropna(subset="p")
        if len(self.labels) > 2:
            found = int((pairs["p"] < 1 - self.level).sum())
            return f"; {found} of {len(pairs)} pairs differ{'s' * (found == 1)}" * bool(len(pairs) and self.differs)
        if pairs.empty:
            return ""
        (pair,) = pairs.to_dict("records")

        def stated(name: str) -> tuple[str, str]:
            return number(pair[name], 3), f"{number(pair[f'{name}_low'], 3)} to {number(pair[f'{name}_high'], 3)}"

        group, against, (difference, ends) = f"{pair['group']!s:.40}", f"{pair['against']!s:.40}", stated("difference")
        clause = f": {group} minus {against} is {difference} ({100 * self.level:g}% interval {ends})"
        return clause + (", and their ratio is {} ({})".format(*stated("ratio")) if pair["ratio_low"] > 0 else "")
