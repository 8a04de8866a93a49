"""Working out the values and the errors of columns that build on each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from leastwise.data.table import Table
from leastwise.errors import InputError
from leastwise.fitting.formula.derivatives import differentiate
from leastwise.fitting.formula.tape import COMPUTE, Program, Step, Tape, extract, switched
from leastwise.fitting.formula.tokens import FormulaError
from leastwise.fitting.sample import Array, Positions
from leastwise.study.axis import milliseconds
from leastwise.study.model import Study
from leastwise.study.preparing.columns import errors
from leastwise.study.preparing.columns.errors import Term
from leastwise.study.preparing.columns.formulas import Call, Steps, columns_in, read_formula, variables_in
from leastwise.study.preparing.columns.functions import RUNNING, SUMMARIES

Variable = str | Call

# So many rows at a time stay in the processor's cache from one step of a formula to the next.
_BLOCK = 32_768
_MILLISECONDS_A_DAY = 86_400_000
_MOST_SUMMED_TERMS = 100
_MOST_MB = 2000
_WEIGHT = object()
"""Stands in a formula for the weight of a term of an error."""


@dataclass(eq=False)
class Sheet:
    """A table's columns, and those that a study defines. Each is worked out when it is first asked for.

    A column's values have the shape (rows,), or (replicates, rows) if they are built on replicates. One that is the
    same in every row, as `max(y)` is, has no axis for the rows, or one of length 1.
    """

    table: Table
    formulas: Mapping[str, Steps]
    replicates: Mapping[str, Sequence[str]]
    """The columns that stand side by side, under the name that they have together."""
    given_errors: Mapping[str, str | float]
    has_series: bool = False
    """Whether the columns side by side are several series, which no summary of a row may mix."""
    _values: dict[Variable, Any] = field(default_factory=dict)
    _terms: dict[Variable, list[Term]] = field(default_factory=dict)
    _bytes: int = 0

    @classmethod
    def of(cls, study: Study, table: Table) -> "Sheet":
        """Read the study's formulas. A name that is taken or unknown is refused, and so is a circle."""
        replicates = study.replicates.members if study.replicates else {}
        names = table.frame.columns.tolist()
        for name in study.defined_columns:
            if name in names or (study.replicates and name == study.replicates.heading):
                raise InputError(f"There is already a column “{name}”. Give the new one another name.")
            names.append(name)
        if lacking := [member for members in replicates.values() for member in members if member not in names]:
            raise InputError(f"The replicates include “{lacking[0]}”, and there is no such column.")
        formulas = {}
        for name, formula in study.formulas.items():
            try:
                formulas[name] = read_formula(formula, names, study.unnamed_columns)
            except FormulaError as error:
                raise InputError(f"In “{formula}”: {error}" if formula else str(error)) from None
        sheet = cls(table, formulas, replicates, study.input_errors, bool(study.replicates and study.replicates.series))
        try:
            TopologicalSorter({name: sheet.inputs(name) for name in study.defined_columns}).prepare()
        except CycleError as error:
            first, *others = (f"“{name}”" for name in reversed(error.args[1]))
            circle = "itself" if len(others) == 1 else ", which uses ".join(others)
            raise InputError(f"The columns go in a circle: {first} uses {circle}.") from None
        return sheet

    def inputs(self, name: str) -> list[str]:
        """Return the columns that a column is made of directly."""
        named = columns_in(self.formulas[name]) if name in self.formulas else self.replicates.get(name, ())
        return list(dict.fromkeys(named))

    def lineage(self, *names: str) -> list[str]:
        """Return these columns and all that they are built on, each after its own inputs."""
        found: dict[str, None] = {}

        def visit(name: str) -> None:
            if name not in found:
                for each in self.inputs(name):
                    visit(each)
                found[name] = None

        for name in names:
            visit(name)
        return list(found)

    def inlined(self, name: str) -> Steps:
        """Return a column's formula with the formulas of other columns in place of their names."""
        tape, positions = Tape(), dict[str, int]()
        for each in self.lineage(name):
            if each in self.formulas and (each == name or each not in self.given_errors):
                positions[each] = tape.copy(self.formulas[each], positions, simplify=False)
        return extract(tape.steps, positions[name])

    @np.errstate(all="ignore")
    def values(self, variable: Variable) -> Any:
        """Return the values, which are NaN where they are missing or undefined. A date is in days since 1970."""
        if variable not in self._values:
            self._values[variable] = values = self._compute(variable)
            self._count_bytes(values.nbytes * (variable not in self.table.frame))
        return self._values[variable]

    def in_every_row(self, values: Any) -> Array:
        shape = (*np.shape(values)[:-1], len(self.table.frame))
        return values if np.shape(values) == shape else np.broadcast_to(values, shape).copy()

    def new_columns(self) -> tuple[dict[str, Array], dict[str, str]]:
        """Return the defined columns, each followed by its errors if it has some, and the names of those by column."""
        names, columns, labels = [*self.replicates, *self.formulas], {}, {}
        for name in names:
            columns[name] = self.in_every_row(self.values(name))
            if (sizes := self.standard_error(name)) is not None:
                label = f"{name} error"
                while label in self.table.frame or label in names:
                    label += "′"
                labels[name], columns[label] = label, sizes
        return columns, labels

    def undefined_rows(self, name: str) -> Positions:
        """Return the numbers of the rows in which a column has no value, though all its inputs have."""
        undefined = self.in_every_row(np.isnan(self.values(name)))
        for each in self.inputs(name) if undefined.any() else ():
            present = np.isfinite(self.values(each))
            undefined = undefined & (present if present.ndim <= undefined.ndim else present.all(0))
        return np.flatnonzero(np.atleast_2d(undefined).any(0)) + 1

    def evaluate(self, steps: Steps) -> Any:
        variables = {variable: self.values(variable) for variable in variables_in(steps)}
        return variables[steps[0].value] if variables and len(steps) == 1 else evaluate(steps, variables)

    def axis_of(self, call: Call) -> int | None:
        """Return the axis along which a summary is taken."""
        if len(call.arguments) > 1:
            return 0
        has_replicates = any(self.values(each).ndim > 1 for each in variables_in(call.arguments[0]))
        return SUMMARIES[call.function].on_replicates if has_replicates else None

    def _count_bytes(self, more: int) -> None:
        self._bytes += more
        check_memory(self._bytes, "The new columns")

    def _compute(self, variable: Variable) -> Any:
        if isinstance(variable, Call):
            values = self._argument(variable)
            if not values.size:
                return np.empty(0)
            if variable.function in RUNNING:
                return RUNNING[variable.function].compute(values)
            if self.has_series and len(variable.arguments) == 1 and self.axis_of(variable) == 0:
                raise InputError(
                    f"{variable.function}() of a row would mix the series. List the columns that it is to take, "
                    "or choose to fit the means of the replicates."
                )
            return np.asarray(SUMMARIES[variable.function].compute(values, self.axis_of(variable)))
        if variable in self.formulas:
            return self.evaluate(self.formulas[variable])
        if variable in self.replicates:
            return self._side_by_side([self.values(name) for name in self.replicates[variable]])
        column = self.table.frame[self.table.column(variable)].to_numpy()
        if column.dtype.kind == "O":
            raise InputError(f"Column “{variable}” holds text, and only numbers can be computed with.")
        return milliseconds(column) / _MILLISECONDS_A_DAY if column.dtype.kind == "M" else column

    def _argument(self, call: Call) -> Array:
        first, *others = map(self.evaluate, call.arguments)
        return self._side_by_side([first, *others]) if others else self.in_every_row(first)

    def _side_by_side(self, columns: Sequence[Any]) -> Array:
        if any(column.ndim > 1 for column in columns):
            raise InputError("Replicates cannot be listed among other columns. Take their mean first, as in mean(y).")
        return np.array([self.in_every_row(column) for column in columns])

    @np.errstate(all="ignore")
    def standard_error(self, name: str) -> Array | None:
        """Return the error of each value, or None if nothing that the column is built on has one."""
        if not (terms := self.terms(name)):
            return None
        missing = np.isnan(self.values(name))
        if any(term.load is not None for term in terms):
            sizes = errors.standard_error(terms)
        else:  # The terms are independent, and a formula adds them up more quickly.
            tape = Tape()
            squares = (tape.put("*", *[tape.put("variable", value=at)] * 2) for at in range(len(terms)))
            tape.put("sqrt", reduce(partial(tape.put, "+"), squares))
            sizes = evaluate(tuple(tape.steps), {at: term.weight for at, term in enumerate(terms)})
        return np.where(missing, np.nan, sizes) if missing.any() or missing.ndim > sizes.ndim else sizes

    @np.errstate(all="ignore")
    def terms(self, variable: Variable) -> list[Term]:
        if variable not in self._terms:
            self._terms[variable] = terms = errors.merged(self._carry(variable))
            self._count_bytes(sum(term.weight.nbytes * (1 + (term.load is not None)) for term in terms))
            if sum(term.load is not None for term in terms) > _MOST_SUMMED_TERMS:
                raise InputError("Errors cannot be carried through so many sums within sums. Simplify the formula.")
        return self._terms[variable]

    def _carry(self, variable: Variable) -> list[Term]:
        if isinstance(variable, Call):
            return list(self._carry_through_call(variable))
        if (given := self.given_errors.get(variable)) is not None:
            sizes = self.values(given) if isinstance(given, str) else given
            sizes = np.where(sizes < 0, np.nan, sizes) if np.any(sizes < 0) else sizes
            sizes = np.broadcast_arrays(sizes, self.in_every_row(self.values(variable)))[0]
            if sizes.ndim == 1:
                return [Term(variable, sizes)]
            members = self.replicates.get(str(variable)) or next(iter(self.replicates.values()))
            return errors.side_by_side([[Term(*each)] for each in zip(members, sizes, strict=True)])
        if variable in self.replicates:
            each = [self.terms(name) for name in self.replicates[variable]]
            return errors.side_by_side(each) if all(each) else []
        return self._carry_through(self.formulas[variable]) if variable in self.formulas else []

    def _carry_through(self, steps: Steps) -> list[Term]:
        uncertain = [variable for variable in variables_in(steps) if self.terms(variable)]
        carried = []
        for variable, slope in zip(uncertain, slopes(steps, uncertain), strict=True):
            product = (*slope, Step("variable", (), _WEIGHT), Step("*", (len(slope) - 1, len(slope))))
            given: dict[Any, Any] = {each: self.values(each) for each in variables_in(slope)}
            for term in self.terms(variable):
                carried.append(term._replace(weight=evaluate(product, given | {_WEIGHT: term.weight})))
        return carried

    def _carry_through_call(self, call: Call) -> Iterator[Term]:
        first, *others = map(self._carry_through, call.arguments)
        terms = errors.side_by_side([first, *others]) if others else first
        is_row_mean = call.function == "mean" and self.axis_of(call) == 0
        if not (terms or is_row_mean) or not (values := self._argument(call)).size:
            return
        if call.function in RUNNING:
            yield from RUNNING[call.function].carry(values, terms)
            return
        axis, summary = self.axis_of(call), self.values(call)
        if is_row_mean:
            # Unless each of its columns has errors of its own, a mean has those that their scatter shows. An error
            # that they share, such as that of a blank, does not show there, so it is carried all the same.
            origins, sources = self._own_origins(call), {term.source for term in terms}
            if not all(sources & own for own in origins):
                terms = [term for term in terms if not any(term.source in own for own in origins)]
                shares = _shares_of_scatter(values, summary)
                yield from (Term(own or (call, at), shares[at]) for at, own in enumerate(origins))
        if terms:
            weights = np.where(np.isnan(values), 0, SUMMARIES[call.function].slopes(values, summary, axis))
            terms = errors.scaled(terms, weights)
        yield from errors.of_sum_across(terms) if axis == 0 else errors.of_sum_down(terms, of_all_replicates=not axis)

    def _own_origins(self, mean: Call) -> list[frozenset[str]]:
        """Return for each column of a mean across what it is built on, except what they are all built on."""
        if len(mean.arguments) > 1:
            origins = [set(self.lineage(*columns_in(argument))) for argument in mean.arguments]
        else:
            origins = [set(self.lineage(name)) for members in self.replicates.values() for name in members]
        return [frozenset(each - set.intersection(*origins)) for each in origins]


def _shares_of_scatter(values: Array, means: Array) -> Array:
    """Return a share for each value, such that the squares of a row's add up to its mean's squared standard error."""
    shares, count = values - means, len(values)
    if np.isnan(shares.sum()):
        shares, count = np.nan_to_num(shares), np.isfinite(values).sum(0)
    shares /= np.sqrt(count * (count - 1))
    return shares


def check_memory(nbytes: int, what: str) -> None:
    if nbytes > _MOST_MB * 1e6:
        raise InputError(f"{what} would take more than {_MOST_MB:,} MB, which is the limit.")


@np.errstate(all="ignore")
def evaluate(steps: Steps, variables: Mapping[Any, Any]) -> Array:
    """Return an expression's values, with NaN wherever they are not finite."""
    tape = Tape()
    whole = tape.copy(steps)
    # The last step writes straight into the result, unless a condition might switch it off.
    op, args, _ = tape.steps[whole]
    is_plain = isinstance(COMPUTE.get(op), np.ufunc) and not any(switched(tape.steps))
    last: Any = COMPUTE[op] if is_plain else np.positive
    program = Program(tape.steps, args if is_plain else [whole])
    result = np.empty(np.broadcast_shapes(*map(np.shape, variables.values())))
    length = np.atleast_1d(result).shape[-1]
    by_row = [(name, values) for name, values in variables.items() if np.shape(values)[-1:] == (length,)]
    for start in range(0, length, _BLOCK):
        rows = (..., slice(start, start + _BLOCK)) if length > _BLOCK else (...,)
        block = last(*program.run({**variables, **{name: of[rows] for name, of in by_row}}), out=result[rows])
        if (infinite := np.isinf(block)).any():
            block[infinite] = np.nan
    return result


def slopes(steps: Steps, variables: Sequence[Any]) -> list[Steps]:
    """Return the exact derivative of an expression by each of some of its variables."""
    tape = Tape()
    return [extract(tape.steps, slope) for slope in differentiate(tape, tape.copy(steps), variables)]
