"""What is cached never changes an answer."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.components.context import Effort
from leastwise.study import cache
from leastwise.study.fit import Fit
from leastwise.study.link import encode
from leastwise.study.model import Change, Region, Study
from leastwise.study.motion import Motion
from leastwise.study.presets import example_study
from leastwise.study.run import run_study
from leastwise.study.tables import adopt, describe
from tests.pages import see

DAYS = np.arange(12)
TABLE = lw.Table(
    pd.DataFrame(
        {
            "x": np.datetime64("2024-03-01", "us") + DAYS.astype("timedelta64[D]"),
            "y": np.exp(DAYS / 5) + DAYS % 3 / 10,
            "z": DAYS + 1.0,
            "kind": DAYS % 2 * 1.0,
        }
    )
)
LASSO = Region(x="z", y="y", corners=[(0, 0), (2.5, 0), (2.5, 9), (0, 9)])
STUDY = Study(source=describe(TABLE), x=("x",), y="y", sigma=0.1, regions=[LASSO])
STUDY = STUDY.with_fit(model="exponential", norms=["2", "p", "quantile"])
OF_THE_STUDY = {
    "x": ["z"],
    "y": "z",
    "sigma": "z",
    "x_sigma": 0.2,
    "absolute_sigma": False,
    "time_unit": "week",
    "where": [("kind", "1")],
    "group": "kind",
    "units": {"y": "m"},
    "empty_x": "missing",
    "stretches": [(1.7096e12, 1.7098e12)],
    "regions": [],
    "excluded": [5],
    "included": [1],
    "changes": [Change(row=5, column="y", value=3)],
    "computed": [{"name": "w", "formula": "2*z"}],
    "input_errors": {"z": 0.1},
    "replicates": {"name": "both", "columns": ["y", "z"]},
    "marked_values": [(5, "y", False)],
}
OF_THE_FIT = {
    "model": "poly2",
    "linearize": True,
    "p": 4,
    "quantile": 0.3,
    "window": (None, 1.71e12),
    "search": False,
    "start": {"b": 0.1},
    "fixed": {"a": 1},
    "bounds": {"b": (0, 0.1)},
}


def keys(study):
    return [subfit.key for subfit in run_study(study, TABLE).subfits]


def test_every_field_that_bears_on_an_answer_changes_its_key():
    assert set(Study.model_fields) - set(OF_THE_STUDY) == {
        "version",
        "source",
        "fits",
        "view",
        "notes",
        "exercise",
        "means",
        "bins",
        "noise",
        "trials",
    }
    assert set(Fit.model_fields) - set(OF_THE_FIT) == {"norms", "set_aside", "picks", "id", "shared"}
    assert keys(STUDY.replace(group="kind").with_fit(shared=["b"])) != keys(STUDY.replace(group="kind"))
    for name, value in OF_THE_STUDY.items():
        assert not set(keys(STUDY.replace(**{name: value}))) & set(keys(STUDY)), name
    assert len({keys(STUDY.replace(x=["kind"], means=means))[0] for means in (None, "se", "sd")}) == 3
    counted = STUDY.replace(x=["z"], sigma=None, regions=[])
    binnings = [None, {}, {"count": 3}, {"width": 2}, {"edges": (0, 9)}, {"left_out": [5]}]
    assert len({keys(counted.replace(bins=bins))[0] for bins in binnings}) == 6
    kinds = [{"noise": "even"}, {"noise": "sqrt"}, *({"noise": "binomial", "trials": n} for n in (20, 30))]
    assert len({keys(STUDY.replace(y="z", sigma=None, **kind))[0] for kind in kinds}) == 4
    for name, value in OF_THE_FIT.items():
        assert keys(STUDY.with_fit(**{name: value})) != keys(STUDY), name
    assert keys(STUDY.with_view(log_y=True).with_fit(id=3)) == keys(STUDY)


def test_finding_a_model_starts_again_in_another_time_unit():
    link = encode(adopt(STUDY, TABLE))
    days = see("/", ("tab", "find"), link=link, effort=Effort.FULL)
    weeks = see("/", link=encode(adopt(STUDY.replace(time_unit="week"), TABLE)), session=days.session)
    assert (days.session["ranking"]["tried"], weeks.session["ranking"]["tried"]) == (5, 0)


@pytest.mark.parametrize("moved", [True, False])
def test_a_move_has_one_answer_whatever_is_cached(moved):
    before = example_study("aliased-sine")
    after = before.with_fit(window=(1.5, None)) if moved else before.with_view(level=0.9)
    motion = Motion({"0:2": {"a": 2, "b": 9.2, "c": 1, "d": 1}}, Motion.after(run_study(before)).settled)
    run_study(after)
    (warm,) = run_study(after, motion=motion).subfits
    cache._entries.cache_clear()
    (cold,) = run_study(after, motion=motion).subfits
    assert (warm.key, warm.result.params, warm.provisional) == (cold.key, cold.result.params, moved)
    assert warm.result.params["b"] == approx(3 + 2 * np.pi * moved)
