"""Whether each parameter is separate for every series, shared by all, or fixed; and asking whether series differ."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from leastwise.errors import InputError, join
from leastwise.study.fit import Fit
from leastwise.study.model import Study
from leastwise.study.view import MAX_COMPARED

Role: TypeAlias = Literal["separate", "shared", "fixed"]


def parameter_names(fit: Fit, x: Sequence[str]) -> Sequence[str]:
    """Return the fit's parameters, or none if it has no formula, or one that has a mistake or is yet to be chosen."""
    with suppress(InputError):
        return () if fit.resolved.chooses or not fit.resolved.has_formula else fit.resolved.parameters(x)
    return ()


def role_of(fit: Fit, name: str) -> Role:
    return "fixed" if name in fit.fixed else "shared" if name in fit.shared else "separate"


def why_not_shared(fit: Fit, x: Sequence[str], name: str) -> str:
    """Return why a name cannot be shared, or "" if it is one of the fit's parameters."""
    if name in (names := parameter_names(fit, x)):
        return ""
    if not fit.resolved.has_formula:
        return "This model has no formula, so series cannot share a part of it; fit each by itself."
    return f"The model has no parameter “{name[:60]}” to share" + (f"; it has {join(names)}." if names else ".")


def set_role(study: Study, name: str, role: Role, value: float = 1.0) -> Study:
    """Give a parameter of the active fit a role. If it is newly fixed, that is at `value`."""
    fit = study.fit
    if role != "separate" and (reason := why_not_shared(fit, study.x, name)):
        raise InputError(reason)
    fixed = {each: at for each, at in fit.fixed.items() if each != name}
    fixed |= {name: fit.fixed.get(name, value)} if role == "fixed" else {}
    shared = [each for each in fit.shared if each != name] + [name] * (role == "shared")
    return study.with_fit(fixed=fixed, shared=shared, picks={})


def toggle_comparison(study: Study, name: str) -> Study:
    """Ask whether the series differ in a parameter or quantity or, with the empty name, at all; or stop asking."""
    asked = study.view.differ
    changed = [each for each in asked if each != name] + [name] * (name not in asked)
    return study.with_view(differ=changed[-MAX_COMPARED:])
