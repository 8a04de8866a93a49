"""The units of the columns that a study defines, where they follow from those of their inputs."""

from collections.abc import Collection, Iterable, Mapping

from leastwise.fitting.formula.dimensions import unit_of
from leastwise.study.preparing.columns.formulas import Call, Steps
from leastwise.study.preparing.columns.sheet import Sheet
from leastwise.unit_names import unit_in_name


def column_units(sheet: Sheet, typed: Mapping[str, str], unnamed: Collection[str]) -> dict[str, str]:
    """Return the unit of each defined column: as typed, as its name tells, or as follows. It is "" if none does."""
    found = {name: unit for name, unit in typed.items() if name not in sheet.table.frame}

    def of_variable(variable: str | Call) -> str:
        if isinstance(variable, Call):  # A mean, a sum, a difference and the like have the unit of their values.
            return _shared(map(of_formula, variable.arguments))
        if variable in found:
            return found[variable]
        return "day" if sheet.table.kind(variable) == "date" else typed.get(variable, sheet.table.unit(variable))

    def of_formula(steps: Steps) -> str:
        # Calls have no names, so every variable goes by its position.
        numbered = [step._replace(value=str(at)) if step.op == "variable" else step for at, step in enumerate(steps)]
        units = {str(at): of_variable(step.value) for at, step in enumerate(steps) if step.op == "variable"}
        return unit_of(numbered, units)

    for name in sheet.lineage(*sheet.replicates, *sheet.formulas):
        if name in sheet.replicates:
            found.setdefault(name, unit_in_name(name) or _shared(map(of_variable, sheet.replicates[name])))
        elif name in sheet.formulas:
            found.setdefault(name, (name not in unnamed and unit_in_name(name)) or of_formula(sheet.formulas[name]))
    return found


def _shared(units: Iterable[str]) -> str:
    """Return the one unit of those that are stated, or "" if they differ."""
    stated = set(units) - {""}
    return stated.pop() if len(stated) == 1 else ""
