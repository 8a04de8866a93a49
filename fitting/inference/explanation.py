"""The name of the method by which a fit's intervals were found, one sentence on why, and its words for a paper."""

from leastwise.errors import join
from leastwise.fitting.inference.adapted import LEAST_DOF
from leastwise.fitting.inference.intervals import Uncertainty
from leastwise.fitting.inference.region import Region
from leastwise.fitting.inference.spread import NORMAL, STUDENT, Spread
from leastwise.fitting.result import Result

ASSUMPTIONS = {
    "classical": "they assume independent errors of equal scatter",
    "profile": "they assume independent errors of equal scatter",
    "heteroscedastic": "they allow for unequal scatter, and assume independent errors",
    "bootstrap": "they allow for unequal scatter, and assume independent errors",
}
CAUSES = {
    "jump": ("places a jump, which may lie in any gap that fits", "place jumps, which may lie in any gaps that fit"),
    "kink": ("places a corner", "place corners"),
    "runaway": ("has no limit on one side", "have no limit on one side"),
}
_BASES = {
    "profile": "the profile likelihood",
    "bootstrap": "a bootstrap",
    "large-sample sandwich": "the large-sample sandwich covariance",
    NORMAL: "the normal distribution",
}
"""What intervals come from, by the first of these parts that their label has. Any others come from Student's t."""
_ALLOWANCES = {
    "robust": "on the points that kept weight",
    "serial": "allowing for autocorrelated errors",
    "heteroscedastic": "allowing for unequal scatter",
    "widened": "allowing for overdispersion",
}


def errors_described(found: Uncertainty) -> str:
    """Return the sentence of a methods paragraph on a fit's standard errors, if it has any."""
    if not any((result := found.result).stderr.values()):
        return ""
    if not result.loss.quadratic or (found.spread and found.spread.allowance):
        return "Values after ± are standard errors."
    given = "counting alone" if result.noise.counted else "the error bars, without rescaling"
    size = given if result.sigma_is_known else "the scatter of the residuals"
    return f"Values after ± are standard errors, estimated from {size}."


def intervals_described(found: Uncertainty) -> str:
    """Return the same on its intervals."""
    parts = found.method.split(", ")
    basis = next((words for part, words in _BASES.items() if part in parts), "Student’s t distribution")
    allowances = "".join(f", {words}" for part, words in _ALLOWANCES.items() if part in parts)
    return "" if found.reason else f"The {found.level * 100:g}% confidence intervals are from {basis}{allowances}."


def explain(result: Result, method: str, spread: Spread, region: Region | None, profiled: bool) -> tuple[str, str]:
    """Return the label and the sentence. `method` is the one that was asked for."""
    classical = spread.method in (STUDENT, NORMAL)
    parts = ["profile"] * (profiled or region is not None) + [spread.method] * (not classical)
    label = ", ".join(parts) or spread.method
    shape = _shape(region, profiled and method != "profile", result.noise.counted)
    if method == "auto":
        name = "classical" if not parts else " ".join(reversed(label.split(", ")))
        causes = [*filter(None, [shape, spread.finding])] or [_plain(result)]
        return label, f"{name.capitalize()} intervals, because {', and '.join(causes)}."
    if method == "profile" and not parts:
        cause = (
            "a linear model's profile intervals are the same"
            if result.curve.linear and not result.noise.family
            else "this fit is too large"
        )
        return label, f"Classical intervals in place of profile intervals, because {cause}."
    why = f"{method.title()} intervals, as chosen; {ASSUMPTIONS.get(method, spread.finding)}."
    if spread.method == "large-sample sandwich":
        return label, f"{why} On so many rows a large-sample formula stands in for resampling."
    return label, why + (f" They are lopsided (profile intervals), because {shape}." if shape else "")


def _plain(result: Result) -> str:
    if not result.loss.quadratic:
        return "the usual formula holds only for least squares"
    if result.noise.counted:
        return "the counts are many, and scatter as counts do"
    return (
        "the rows are too few to show correlated errors or unequal scatter"
        if result.dof < LEAST_DOF
        else "the residuals show no correlation or unequal scatter that matters"
    )


def _shape(region: Region | None, bent: bool, counted: bool) -> str:
    """Return what in the model calls for a profile, if anything does."""
    tracks = list(region.tracks.values()) if region else []
    # Under separation a curve's place has limits, though it has no standard error.
    tracks = [track for track in tracks if not counted or track.kind != "runaway" or any(s.open for s in track.sides)]
    causes = []
    for kind, (one, several) in CAUSES.items():
        if names := [track.name for track in tracks if track.kind == kind]:
            causes.append(f"{join(names)} {one if len(names) == 1 else several}")
    plain = (
        "the uncertainty of counts is lopsided"
        if counted
        else "the uncertainty is not the same above and below the value"
    )
    return ", and ".join(causes) or (plain if bent else "")
