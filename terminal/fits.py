"""The flags of `leastwise fit` for models, losses and parameters, and what they do to a study."""

import math
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.arguments import read_family, read_loss
from leastwise.fitting.losses.families import COUNTS, SCATTERS
from leastwise.fitting.losses.norms import Norm
from leastwise.fitting.losses.quantile import Quantile
from leastwise.fitting.models.assembled import Assembled
from leastwise.study.axis import Axis, parse_number
from leastwise.study.edits.choices import choose_noise, without_parameter_questions
from leastwise.study.fit import NORMS, Fit
from leastwise.study.model import Study
from leastwise.study.places import Ruler
from leastwise.study.preparing.points import select_points
from leastwise.terminal.values import INFINITY, only_given, read_pairs

_DATE = re.compile(r"\s*(\d{4}-|\d+\.\d+\.\d)")


def add_fit_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("model").add_argument
    flag(
        "--model",
        action="append",
        metavar="M",
        help="poly0..poly30, peaks(N), segments(N), levels(N), spline, a name such as decay or gaussian2d, a formula, "
        "or auto; may be repeated",
    )
    flag("--norm", metavar="P", help="any p from 1, or inf (2)")
    flag("--quantile", metavar="Q", help="leave this share of the points below the curve")
    flag("--loss", metavar="L[=VALUE]", help=f"in place of those two, one of {', '.join([*NORMS, *COUNTS])}")
    flag("--trials", metavar="COL", help="for --loss binomial, the n of k of n")
    flag("--trials-value", metavar="N", help="one n for every row")
    flag("--scatter", choices=SCATTERS, help="how the scatter grows with the curve (even)")
    flag("--linearize", action="store_true", help="minimise the errors of ln y")
    flag("--start", action="append", metavar="NAME=VALUE", help="a start value; none is needed")
    flag("--fix", action="append", metavar="NAME=VALUE", help="hold a parameter at this value")
    flag(
        "--bound", action="append", metavar="NAME=LOW:HIGH", help="either end may be empty; times of day take LOW..HIGH"
    )
    flag("--no-search", action="store_true", help="go downhill from --start only")


def choose_fits(study: Study, table: Table, flags: Namespace, axis: Axis) -> Study:
    """Return the study with the flags' models in place of its own, and their settings applied to every fit."""
    fits = [Fit.check({"model": model, "id": fit_id}) for fit_id, model in enumerate(flags.model or ())] or study.fits
    places = {name for fit in fits if isinstance(fit.resolved, Assembled) for name in fit.resolved.places}

    def read(name: str, text: str) -> float | None:
        if axis.dates and name in places and _DATE.match(text) and (position := axis.parse(text)) is not None:
            return Ruler.of(study, select_points(study, table)).value(position)
        return parse_number(text)

    settings = only_given(_fit_fields(flags, read))
    if (flags.first or flags.last) and not study.bins:
        settings["window"] = axis.parse(flags.first), axis.parse(flags.last)
    fits = _with_own_starts([fit.replace(**settings) for fit in fits], study.x)
    return (without_parameter_questions(study).with_view(active=0) if flags.model else study).replace(fits=fits)


def _with_own_starts(fits: list[Fit], x: Sequence[str]) -> list[Fit]:
    """Give each fit the starts of its own parameters. A start that suits no model goes to all, which refuse it."""
    own: list[set[str]] = [set() for _ in fits]
    for names, fit in zip(own, fits, strict=True):
        with suppress(InputError):  # The results will name the cause.
            names.update(fit.resolved.parameters(x) if fit.start and not fit.resolved.chooses else ())
    known = set().union(*own)
    return [
        fit.replace(start={name: value for name, value in fit.start.items() if name in names or name not in known})
        for names, fit in zip(own, fits, strict=True)
    ]


def choose_what_y_is(study: Study, flags: Namespace, table: Table) -> Study:
    """Return the study with what the flags say that y is. Any other loss makes counts measurements again."""
    if flags.trials and flags.trials_value:
        raise InputError("Give the number of trials as a column or as a value, not both.")
    if flags.scatter or flags.loss in COUNTS or (study.is_counted and (flags.loss or flags.norm or flags.quantile)):
        family = read_family(flags.loss, flags.scatter)
        study = choose_noise(study, family.key if family else "even")
    if flags.trials or flags.trials_value:
        study = study.replace(trials=table.column(flags.trials) if flags.trials else parse_number(flags.trials_value))
        if study.counted_trials is None:
            raise InputError("A number of trials is for k of n; add --loss binomial, or leave the trials out.")
    return study


def _fit_fields(flags: Namespace, read: Callable[[str, str], float | None]) -> dict[str, Any]:
    """Return the fields of a fit. `read` gives the number that a text means for the parameter of a name."""

    def numbers(flag: str, texts: list[str] | None) -> dict[str, float | None] | None:
        values = {name: read(name, value) for name, value in read_pairs(flag, texts or [])}
        if empty := [name for name, value in values.items() if value is None]:
            raise InputError(f"{flag} has no value for {empty[0][:60]}; it takes NAME=VALUE.")
        return values or None

    bounds = {
        name: tuple(read(name, end) for end in ends.split(".." if ".." in ends else ":"))
        for name, ends in read_pairs("--bound", flags.bound or [])
    }
    if any(len(ends) != 2 for ends in bounds.values()):
        raise InputError("--bound takes NAME=LOW:HIGH, such as tau=0: or k=1:5.")
    return {
        **_loss(flags),
        "linearize": flags.linearize or None,
        "start": numbers("--start", flags.start),
        "fixed": numbers("--fix", flags.fix),
        "bounds": bounds or None,
        "search": False if flags.no_search else None,
    }


def _loss(flags: Namespace) -> dict[str, Any]:
    """Return the fields of a fit that choose its loss and that loss's setting."""
    p = math.inf if str(flags.norm).lower() in INFINITY else parse_number(flags.norm)
    if flags.loss is not None:
        if flags.norm or flags.quantile:
            raise InputError("--norm and --quantile choose a loss too; leave out --loss.")
        key, _, text = flags.loss.partition("=")
        kind, value = type(read_loss(key)), parse_number(text)
        if value is not None and not kind.setting:
            raise InputError(f"--loss {key} takes no value.")
    elif flags.quantile is not None:
        if p not in (None, 1):
            raise InputError("A quantile fit is a tilted norm 1; leave out --norm.")
        kind, value = Quantile, parse_number(flags.quantile)
    elif p is None:
        return {}
    elif p < 1:
        raise InputError(f"The norm must be at least 1, or inf, not {flags.norm}.")
    else:
        kind, value = type(Norm.of(p)), p
    return {"norms": [kind.key]} | ({kind.setting.name: value} if kind.setting else {})
