"""The controls that peaks have beyond those of any model of parts: shapes, baseline, direction and shared widths."""

from typing import Any, NamedTuple

from leastwise.components.controls import options, select
from leastwise.components.edits import Edit
from leastwise.components.parts import when
from leastwise.components.workbench.context import Workbench, table_of
from leastwise.errors import InputError
from leastwise.fitting.models.base import Model
from leastwise.fitting.models.peaks import MAX_BASELINE, Peaks
from leastwise.fitting.solvers.peaks.shapes import SHAPES
from leastwise.study.axis import parse_number
from leastwise.study.edits.assembling import laid_out, place_of, with_model
from leastwise.study.model import Study
from leastwise.study.record import Key

_SHAPES = {key: shape.title for key, shape in SHAPES.items()}
_BASELINES = {"": "None", "0": "Constant", "1": "Line", "2": "Parabola"}
_BASELINES |= {str(degree): f"Degree {degree}" for degree in range(3, MAX_BASELINE + 1)}
_SIGNS = {"": "As found", "up": "Peaks", "dips": "Dips", "mixed": "Peaks and dips"}
# A select takes the empty text for no choice.
_NOTHING, _SEVERAL, _ALL = "-", "several", "all"


class Choice(NamedTuple):
    part: int
    value: Key


def _peaks(study: Study) -> Peaks:
    if not isinstance(model := study.fit.resolved, Peaks):
        raise InputError("This model has no peaks.")
    return model


def _has_peaks(workbench: Workbench) -> bool:
    return isinstance(workbench.assembly, Peaks)


def _changed(study: Study, model: Peaks) -> Study:
    """Give the fit the same peaks in another form. What was said of a width or a form stays where it still applies."""
    names = {name: name for name in model.meanings}
    starts: dict[str, float] = {}
    for old, new in zip(_peaks(study).peaks, model.peaks, strict=True):
        names.setdefault(old.fwhm, new.fwhm)
        starts |= {new.fwhm: study.fit.start[old.fwhm]} if old.fwhm in study.fit.start else {}
        if old.shape != new.shape:
            names.pop(old.form, None)
    changed = with_model(study, model, names)
    return changed.with_fit(start=changed.fit.start | starts)


def _reshape_one(study: Study, choice: Choice) -> Study:
    study = laid_out(study, table_of(study))
    place_of(study, choice.part)
    return _changed(study, _peaks(study).reshaped(*choice))


def _groups(model: Peaks) -> tuple[tuple[int, ...], ...]:
    return (tuple(range(1, len(model.places) + 1)),) if model.one_width else model.same_width


def _share_width(study: Study, choice: Choice) -> Study:
    """Give a peak a width of its own, that of another peak, or one that all peaks have."""
    study = laid_out(study, table_of(study))
    place_of(study, choice.part)
    model, number = _peaks(study), choice.part + 1
    groups = [tuple(each for each in group if each != number) for group in _groups(model)]
    if choice.value not in ("", _ALL):
        groups.append((number, int(parse_number(choice.value) or 0)))
    return _changed(study, model.changed(one_width=choice.value == _ALL, same_width=tuple(groups)))


def peak_details(model: Model, part: int) -> dict[str, Any] | None:
    """Return what a row says of a peak's shape and of the width that it shares, or None if the part is no peak."""
    if not isinstance(model, Peaks):
        return None
    sharing = [other for group in _groups(model) if part + 1 in group for other in group if other != part + 1]
    others = {str(other): f"Peak {other}’s width" for other in range(1, len(model.places) + 1) if other != part + 1}
    return {
        "shapes": _SHAPES,
        "shape": model.each_shape[part],
        "is_odd": len(model.shapes) > 1 and model.each_shape[part] != max(model.shapes, key=model.shapes.count),
        "widths": {"": "Nothing", **others, _ALL: "One width with all"},
        "width": _ALL if model.one_width else str(sharing[0]) if sharing else "",
        "sharing": sharing,
    }


def _shape(workbench: Workbench) -> str:
    first, *others = _peaks(workbench.study).shapes
    return _SEVERAL if others else first


def _setting(name: str, label: str, choices: dict[str, str], read: Any) -> Any:
    """Return the chooser of one field of `Peaks`. `read` turns a key of the choices into the field's value."""

    def chosen(workbench: Workbench) -> str:
        return next(key for key in choices if read(key) == getattr(_peaks(workbench.study), name)) or _NOTHING

    def choose(study: Study, key: str) -> Study:
        return _changed(study, _peaks(study).changed(**{name: read(key if key in choices else "")}))

    listed = options({key or _NOTHING: text for key, text in choices.items()})
    return select(f"peak-{name}", label, chosen, choose, data=listed)


PEAK_EDITS = {
    "part-shape": Edit(_reshape_one, Choice, "slow", shows_refusal=True),
    "part-width": Edit(_share_width, Choice, "slow", shows_refusal=True),
}
PEAK_SHAPE = when(
    "peak-shape",
    _has_peaks,
    select(
        "peak-shape",
        "Shape",
        _shape,
        lambda study, key: study if key == _SEVERAL else _changed(study, _peaks(study).changed(shapes=(key,))),
        data=lambda workbench: options(_SHAPES | ({_SEVERAL: "Several"} if _shape(workbench) == _SEVERAL else {})),
    ),
)
PEAK_SETTINGS = when(
    "peak-settings",
    _has_peaks,
    _setting("baseline", "Baseline", _BASELINES, lambda key: int(key) if key else None),
    _setting("sign", "Direction", _SIGNS, str),
    className="pair",
)
