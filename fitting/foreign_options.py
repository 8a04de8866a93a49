"""What to say of an option that `fit` does not have: ours for that of another library, or the right spelling."""

from collections.abc import Iterable
from difflib import get_close_matches

from leastwise.errors import InputError

_INSTEAD = {
    ("p0", "x0", "params", "guess"): "No start is needed. To give one, pass start={'a': 1}, or a list for a function.",
    ("w", "weights"): "Pass the standard deviations of y as sigma: 1/w for the w of polyfit, or 1/sqrt(weights).",
    ("yerr", "sy"): "Pass the standard deviations of y as sigma.",
    ("xerr", "sx"): "Pass the standard deviations of x as x_sigma.",
    ("deg", "degree", "order"): "The model has the degree in its name, as in 'poly3'.",
    ("f", "func", "formula"): "Pass it as the model, as in fit(x, y, function).",
    ("method", "jac", "maxfev", "max_nfev", "ftol", "xtol", "gtol", "x_scale"): (
        "The solver, its derivatives and when it stops are chosen for you, so leave it out."
    ),
    ("f_scale",): "loss='huber' and loss='robust' find their own scale, so leave it out.",
    ("full_output", "full", "cov"): "The result has it all, such as its stderr and residuals, so leave it out.",
    ("nan_policy", "check_finite"): "Rows with a missing value are always left out, and named in a note.",
    ("group", "groups", "shared"): "For several series, use fit_groups(x, y, groups, model, shared=[...]).",
}


def no_such_option(name: str, known: Iterable[str]) -> InputError:
    """Return the refusal of an option, with what to do in its place."""
    advice = next((words for names, words in _INSTEAD.items() if name in names), None)
    alike = get_close_matches(name, set(known) - {name}, n=1, cutoff=0.7)
    advice = advice or (f"Did you mean {alike[0]}?" if alike else "help() on the function lists those that it takes.")
    return InputError(f"There is no option called {name:.40}. {advice}")
