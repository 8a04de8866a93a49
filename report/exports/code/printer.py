"""Printing a program as a function, with the helpers that it needs, from the table of a language."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from textwrap import indent

from leastwise.fitting.formula.conditions import IF
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.syntax import Syntax
from leastwise.fitting.formula.tape import NAMED
from leastwise.fitting.formula.translate import write_steps
from leastwise.fitting.sample import Array
from leastwise.report.exports.code.helpers import HELPERS
from leastwise.report.exports.code.languages import C_FLOAT, Language
from leastwise.report.exports.code.program import Program, Steps, cell_name, prepared

_INDENT = "    "


class Printer:
    """It prints one file. The helpers of a function in `float` work in `double`."""

    def __init__(self, language: Language, name: str, single: bool = False) -> None:
        self.language, self.name, self.single = language, name, single
        self.helpers: dict[str, str] = {}
        """The definitions that have been needed so far, each after those that it calls."""

    def source(self, program: Program, arguments: Sequence[str], constants: Mapping[str, float]) -> str:
        language, body = self.language, _Body(self, arguments, self.single)
        if program.table is not None:
            body.look_up(program.table)
        body.lines += [body.assignment(name, steps) for name, steps in program.assignments]
        functions = [*self.helpers.values()]
        functions.insert(len(functions) if language.helpers_first else 0, body.function(self.name))
        numbers = (
            language.constant.format(f"{self.name}_{name}", body.syntax.number(value), type=body.type)
            for name, value in constants.items()
        )
        return "\n\n".join(filter(None, [language.opening, "\n".join(numbers).strip(), *functions])) + "\n"

    def require(self, op: str) -> None:
        """Define whatever the language lacks for this step."""
        if op == IF and self.language.chooser:
            self.helpers[op] = self.language.chooser.format(name=self.name)
        if op in self.language.syntax.forms or op not in HELPERS or op in self.helpers:
            return
        body = _Body(self, HELPERS[op].arguments.split(), single=False)
        for is_repeated, lines in groupby(
            HELPERS[op].lines.strip().splitlines(), lambda line: line.startswith(("repeat", " "))
        ):
            if is_repeated:
                opening, *repeated = lines
                inner = indent("\n".join(body.read(repeated)), _INDENT)
                body.lines.append(self.language.loop.format(count=opening.split()[1], body=inner))
            else:
                body.lines += body.read(lines)
        self.helpers[op] = self.language.private + body.function(f"{self.name}_{op}")


class _Body:
    """The lines of one function."""

    def __init__(self, printer: Printer, arguments: Sequence[str], single: bool) -> None:
        self.printer, self.language, self.arguments = printer, printer.language, arguments
        self.type = "float" if single else "double"
        self.syntax = _with_helpers((C_FLOAT if single else printer.language).syntax, printer.name, single)
        self.lines: list[str] = []
        self.declared = set(arguments)
        self.cells: dict[str, str] = {}

    def look_up(self, table: Array) -> None:
        language, columns = self.language, table.shape[1]
        rows = [language.row.format(", ".join(map(self.syntax.number, row))) for row in table.tolist()]
        written = indent(f"{language.between_rows}\n".join(rows), _INDENT)
        self.lines += [
            f"{language.comment} Each piece: where it starts, its centre and its unit, and then c0, c1, ... in t.",
            language.lookup.format(rows=written, columns=columns, last=len(rows) - 1, type=self.type),
        ]
        self.cells = {cell_name(column): language.cell.format(column, column + 1) for column in range(columns)}

    def assignment(self, name: str, steps: Steps) -> str:
        for step in steps:
            self.printer.require(step.op)
        names = {step.value: self.cells.get(step.value, step.value) for step in steps if step.op in NAMED}
        form = self.language.assign if name in self.declared else self.language.declare
        self.declared.add(name)
        return form.format(name, write_steps(steps, names, self.syntax), type=self.type)

    def read(self, lines: Iterable[str]) -> list[str]:
        """Return the code for assignments that are written in the formula language."""
        parts = (line.partition(" = ") for line in lines)
        return [self.assignment(name.strip(), prepared(parse(text, ()).steps)) for name, _, text in parts]

    def function(self, name: str) -> str:
        arguments = ", ".join(self.language.argument.format(each, type=self.type) for each in self.arguments)
        body = indent("\n".join(self.lines), _INDENT)
        return self.language.function.format(function=name, arguments=arguments, body=body, type=self.type)


def _with_helpers(syntax: Syntax, name: str, single: bool) -> Syntax:
    """Return the syntax with a call for each function that it lacks. Helpers are named after the fitted function."""
    calls = {
        op: f"{'(float)' * single}{name}_{op}({'{0}, {1}' if ' ' in helper.arguments else '{0}'})"
        for op, helper in HELPERS.items()
    }
    return syntax._replace(forms=calls | {op: form.replace("{name}", name) for op, form in syntax.forms.items()})
