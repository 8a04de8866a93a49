"""Changes to a fit to a tolerance, and to the range of y that is fitted."""

from typing import Any

from leastwise.errors import InputError
from leastwise.fitting.models.within import Within
from leastwise.study.model import Between, Filter, Study


def change_tolerance(study: Study, **changes: Any) -> Study:
    """Change the active fit's `error`, `split` or `max_degree`."""
    if (asked := study.fit.resolved.tolerance) is None:
        raise InputError("This fit has no tolerance; choose the model “Within ±E (fewest terms)”.")
    return study.with_fit(model=Within.of(*asked._replace(**changes)).name)


def y_range(study: Study) -> Between:
    """Return the range of y that is fitted. It is a filter on the y column."""
    condition = dict(study.where).get(study.y)
    return condition if isinstance(condition, Between) else Between()


def filter_with_y_range(study: Study, **ends: str) -> Filter:
    """Return the study's filter with another `low` or `high` end of y."""
    wanted = y_range(study).replace(**{end: typed.strip() for end, typed in ends.items()})
    others = tuple(each for each in study.where if each[0] != study.y)
    return others if wanted == Between() else (*others, (study.y, wanted))
