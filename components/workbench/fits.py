"""The controls of the active fit: its model and its norms, and the list of all fits."""

from collections.abc import Callable
from typing import Any

from dash import html

from leastwise.components.controls import Change, Getter, button, chips, options, select, slider, text
from leastwise.components.edits import Action, Edit
from leastwise.components.markup import render
from leastwise.components.parts import Panel, data, when
from leastwise.components.workbench.assembly import ASSEMBLY
from leastwise.components.workbench.context import Workbench, fit_field, table_of
from leastwise.components.workbench.parameters import FORMULA_AS_READ, PARAMETERS
from leastwise.components.workbench.sharing import SHARING
from leastwise.components.workbench.smoothing import SMOOTHING
from leastwise.components.workbench.tolerance import TOLERANCE_CONTROLS, start_tolerance
from leastwise.errors import InputError
from leastwise.fitting.losses.base import loss_kinds
from leastwise.fitting.losses.robust import TooFewRowsError
from leastwise.fitting.models.base import Model, offered_models
from leastwise.fitting.models.resolve import resolve
from leastwise.fitting.models.typed import OWN_FORMULA
from leastwise.fitting.setting import Setting
from leastwise.report.theme import Pen, curve_pen
from leastwise.study.edits.assembling import laid_out
from leastwise.study.edits.choices import choose_model, type_formula
from leastwise.study.edits.sharing import parameter_names
from leastwise.study.fit import MAX_FITS, Fit, Norm
from leastwise.study.labels import fit_labels, model_label, window_label
from leastwise.study.model import Study


def _list_fits(workbench: Workbench) -> str:
    study, fits = workbench.study, []
    if len(study.fits) == 1:
        return ""
    axis = workbench.x_axis
    for position, (fit, label) in enumerate(zip(study.fits, fit_labels(study, axis), strict=True)):
        pen = curve_pen(study, position, fit.main_norm, None if study.group is None else 0)
        pen = pen if study.group is None else Pen(workbench.request.theme.muted, pen.dashes)
        fits.append((fit, pen, label, f"{model_label(fit, len(study.x))}, {window_label(axis, fit.window)}"))
    return render("fits", fits=fits, active=study.view.active)


def position_of(study: Study, fit_id: int) -> int | None:
    """Buttons name a fit by its id, since an earlier click may have removed it or one before it."""
    return next((position for position, fit in enumerate(study.fits) if fit.id == fit_id), None)


def _activate_fit(study: Study, fit_id: int) -> Study:
    return study if (position := position_of(study, fit_id)) is None else study.with_view(active=position, focus="")


def _remove_fit(study: Study, fit_id: int) -> Study:
    if (position := position_of(study, fit_id)) is None or len(study.fits) == 1:
        return study
    active = max(study.view.active - (position <= study.view.active), 0)
    fits = study.fits[:position] + study.fits[position + 1 :]
    return study.replace(fits=fits, view=study.view.replace(active=active))


def _add_fit(study: Study, _: Any) -> Study:
    if len(study.fits) == MAX_FITS:
        raise InputError(f"A study holds up to {MAX_FITS} fits. Remove one first.")
    fit_id = min(set(range(MAX_FITS)) - {fit.id for fit in study.fits})
    added = study.replace(fits=(*study.fits, study.fit.replace(id=fit_id)))
    return added.with_view(active=len(study.fits), focus="")


def _models() -> list[dict[str, Any]]:
    groups: dict[str, list[tuple[str, str]]] = {"": []}
    for model in offered_models():
        groups.setdefault(model.group, []).append(model.entry)
    return [
        *options(dict([*groups.pop(""), OWN_FORMULA])),
        *({"group": group, "items": options(dict(entries))} for group, entries in groups.items()),
    ]


def _chosen_model(workbench: Workbench) -> str:
    key = workbench.study.fit.resolved.entry[0]
    return key if key in _OFFERED else OWN_FORMULA[0]


def _choose_model(workbench: Workbench, choice: str) -> None:
    study = workbench.study
    if choice in _OFFERED and _OFFERED[choice].tolerance:
        workbench.state = start_tolerance(study)
    elif choice == OWN_FORMULA[0]:
        study = laid_out(study, table_of(study)) if workbench.assembly else study
        study = study if study.fit.resolved.has_formula else choose_model(study, Fit().model)
        workbench.state = study.with_fit(model=study.fit.formula(study.x))
    else:
        workbench.state = choose_model(study, (_OFFERED.get(choice) or resolve(choice)).name)
    if workbench.assembly:
        workbench.remember(tool="part", opened_part=None)


def _slider(setting: Setting, applies: Callable[[Fit], bool], value: Getter, change: Change) -> Any:
    """Return the slider of a loss's or a model's setting, which shows while that `applies` to the active fit."""
    ends: dict[str, Any] = {"min": setting.low, "max": setting.high, "step": setting.step}
    control = slider(setting.name, setting.label, value, change, lambda workbench: f"{value(workbench):g}", **ends)
    return when(setting.name, lambda workbench: applies(workbench.study.fit), control)


def _loss_slider(norm: Norm, setting: Setting) -> Any:
    return _slider(setting, lambda fit: norm in fit.norms, *fit_field(setting.name))


def _family_slider(model: Model, setting: Setting) -> Any:
    return _slider(
        setting,
        lambda fit: fit.resolved.setting == setting,
        lambda workbench: workbench.study.fit.resolved.tuning,
        lambda study, value: _tune(study, _member(study.fit.resolved, model).tuned(value)),
    )


def _tune(study: Study, model: Model) -> Study:
    """Within a family a name keeps its meaning, so what was shared or compared still is, if the new member has it."""
    tuned = choose_model(study, model.name)
    names = {"", *parameter_names(tuned.fit, study.x)}
    gone = set(parameter_names(study.fit, study.x)) - names
    tuned = tuned.with_fit(shared=[name for name in study.fit.shared if name in names])
    return tuned.with_view(differ=[name for name in study.view.differ if name not in gone])


def _member(chosen: Model, family: Model) -> Model:
    """A slider's edit may arrive after another model was chosen."""
    return chosen if chosen.setting == family.setting else family


def is_typed(workbench: Workbench) -> bool:
    """Return whether the model is edited as a formula, and not by controls of its own."""
    model = workbench.study.fit.resolved
    return model.has_formula and model.setting is None and not workbench.assembly


def _too_few_rows(workbench: Workbench) -> str:
    subfits, active = workbench.run.subfits, workbench.study.view.active
    refused = [each for each in subfits if each.position == active and each.problem_kind is TooFewRowsError]
    if not refused:
        return ""
    return render("refusal", message=": ".join(filter(None, [refused[0].group, refused[0].problem])))


_CHIPS = {key: kind.symbol for key, kind in loss_kinds().items()}
_OFFERED = {model.entry[0]: model for model in offered_models()}
_FAMILIES = {model.setting.name: (model, model.setting) for model in _OFFERED.values() if model.setting}
MODEL = select("model", "Model", _chosen_model, Action(_choose_model), data=_models())
_FIND = when(
    "findable",
    lambda workbench: len(workbench.study.x) == 1,
    html.Button("Find a model", className="link", **data(edit="tab", value='"find"')),
    className="aside",
)
FAMILY_SLIDERS = [_family_slider(*family) for family in _FAMILIES.values()]
FORMULA_FIELD = text(
    "formula",
    "Formula",
    lambda workbench: workbench.study.fit.formula(workbench.study.x),
    lambda study, typed: type_formula(study, typed.replace("\n", " ")),
    wraps=True,
    placeholder="A*exp(-x/tau) + c",
    className="formula",
)
METHODS = [
    when(
        "norms",
        lambda workbench: not (workbench.study.is_counted or workbench.study.fit.resolved.tolerance),
        chips("norms", "Method", *fit_field("norms"), _CHIPS, usual=3),
        Panel("norms-refusal", _too_few_rows),
    ),
    *(_loss_slider(key, kind.setting) for key, kind in loss_kinds().items() if kind.setting),
]

FIT_CONTROLS = [
    Panel("fits", _list_fits, edits={"active": Edit(_activate_fit, int), "remove-fit": Edit(_remove_fit, int)}),
    html.Div([MODEL, _FIND], className="with-aside"),
    *FAMILY_SLIDERS,
    TOLERANCE_CONTROLS,
    when("formula", is_typed, FORMULA_FIELD, FORMULA_AS_READ),
    ASSEMBLY,
    *SMOOTHING,
    SHARING,
    PARAMETERS,
    *METHODS,
]
ADD_FIT = button("add-fit", "Keep this fit and add another", _add_fit, icon="plus")
