"""The question "What is y?", and the number of trials for k of n."""

from leastwise.components.controls import options, select, text
from leastwise.components.edits import Action
from leastwise.components.parts import when
from leastwise.components.workbench.columns import column_choice, column_choices, column_of, numeric_columns
from leastwise.components.workbench.context import Workbench, prepared_table_of
from leastwise.errors import InputError, NoiseError
from leastwise.fitting.losses.families import FAMILIES
from leastwise.study.axis import parse_number
from leastwise.study.edits.choices import choose_noise, greatest_count, likely_trials, noise_notice
from leastwise.study.model import Study

_LOG = "log"
_KINDS: dict[str, tuple[str, str | None]] = {
    "even": ("Measurements", None),
    **{key: (family.answer, family.explanation) for key, family in FAMILIES.items() if not family.counted},
    _LOG: ("Measurements, fitted as ln y", "The scatter is even in ln y"),
    **{key: (family.answer, family.explanation) for key, family in FAMILIES.items() if family.counted},
}
"""Each answer's label, and the line that explains it."""


def _kind(workbench: Workbench) -> str:
    study = workbench.study
    return _LOG if study.fit.linearize and not study.family else study.noise


def _kinds(workbench: Workbench) -> list[dict[str, str]]:
    """The bins of a histogram have no number of trials."""
    unsuited = [key for key, family in FAMILIES.items() if family.has_trials and workbench.study.bins]
    return options({kind: label for kind, (label, _) in _KINDS.items() if kind not in unsuited})


def _is_asked(workbench: Workbench) -> bool:
    """The examples that compare norms, with which the page opens, have no need of the question."""
    study = workbench.study
    is_plain = _kind(workbench) == "even" and study.fit.resolved.direct and len(study.fit.norms) > 1
    return workbench.table is not None and not (study.source.kind == "example" and is_plain)


def _choose(workbench: Workbench, kind: str) -> None:
    before = workbench.study
    study = choose_noise(before, "even" if kind == _LOG else kind).with_fit(linearize=kind == _LOG, picks={})
    if study.family and study.family.has_trials and study.trials is None:
        study = study.replace(trials=likely_trials(study, prepared_table_of(study)))
    workbench.state = study
    workbench.remember(notice=noise_notice(before, study))


def _refusal(workbench: Workbench) -> str | None:
    subfits = () if workbench.refusal else workbench.run.subfits
    return next((each.problem for each in subfits if each.problem_kind is NoiseError), None)


def _choose_trials(study: Study, choice: str) -> Study:
    return study.replace(trials=column_of(choice) or greatest_count(study, prepared_table_of(study)))


def _type_trials(study: Study, typed: str) -> Study:
    if (trials := parse_number(typed)) is None or trials < 1 or trials % 1:
        raise InputError("The number of trials must be a whole number from 1.")
    return study.replace(trials=trials)


_TRIALS = [
    select(
        "trials",
        "Out of how many (n)",
        lambda workbench: column_choice(workbench.study.trials),
        _choose_trials,
        data=lambda workbench: column_choices(numeric_columns(workbench), constant="The same in every row"),
        searchable=True,
    ),
    when(
        "trials-constant",
        lambda workbench: isinstance(workbench.study.trials, float),
        text("trials-constant", "Trials in each row", lambda workbench: f"{workbench.study.trials:.15g}", _type_trials),
    ),
]
NOISE_CONTROLS = when(
    "noise",
    _is_asked,
    select(
        "noise",
        "What is y?",
        _kind,
        Action(_choose),
        data=_kinds,
        description=lambda workbench: _KINDS[_kind(workbench)][1],
        error=_refusal,
        className="beside-label",
        inputWrapperOrder=["label", "input", "description", "error"],
    ),
    when("trials", lambda workbench: workbench.study.family and workbench.study.family.has_trials, *_TRIALS),
)
