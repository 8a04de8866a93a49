"""Writing a formula out: in its own language, LaTeX, MathML, Python, a spreadsheet's, or any `Syntax`."""

import keyword
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from leastwise.errors import InputError
from leastwise.fitting.formula.conditions import as_code, as_written
from leastwise.fitting.formula.functions import COMPARISONS, FUNCTIONS
from leastwise.fitting.formula.greek import GREEK
from leastwise.fitting.formula.syntax import FORMULA, PYTHON, SPREADSHEET, Syntax
from leastwise.fitting.formula.tape import NAMED, NamedSteps, Step
from leastwise.fitting.formula.tokens import LATER_X, FormulaError, quote
from leastwise.fitting.formula.typeset import (
    AND,
    ATOM,
    COMPARISON,
    LATEX,
    MATHML,
    NEGATION,
    OR,
    POWER,
    PRODUCT,
    SUM,
    Text,
    typeset,
)

CELL = re.compile(r"[A-Z]{1,3}\d+|R\d*(C\d*)?|C\d*|TRUE|FALSE", re.IGNORECASE)
NOTATIONS = {"latex": LATEX, "mathml": MATHML}
MAX_LENGTH = 1_000_000
"""Some functions repeat their argument when they are written out, so text can double with each level of nesting."""


def translate(formula: NamedSteps, target: str, names: Mapping[str, str] | None = None) -> str:
    """Return the right-hand side as `latex`, `mathml`, `python`, `spreadsheet` (with no leading =) or `formula`.

    Python needs `import numpy as np`, and for special functions `import scipy.special`. `names` gives code to stand for
    variables and parameters, such as `{"x": "A2"}`; in LaTeX it gives other names, which are escaped.
    A function that spreadsheets lack raises `InputError`.
    """
    if target not in (*NOTATIONS, "python", "spreadsheet", "formula"):
        raise ValueError(f"There is no target {target!r}.")
    leaves = _leaves(formula, target, names or {})
    steps = as_written(formula.steps)
    if target in ("python", "spreadsheet"):
        steps = as_code(steps)
    if target in NOTATIONS:
        return _write(steps, leaves, partial(typeset, notation=NOTATIONS[target]))
    if target == "formula":
        return _write(steps, leaves, partial(_formula, variables=formula.spellings))
    return _write(steps, leaves, _spreadsheet if target == "spreadsheet" else partial(_code, syntax=PYTHON))


def write_steps(steps: Sequence[Step], names: Mapping[str, str], syntax: Syntax) -> str:
    """Return steps whose conditions are `as_code` in any syntax. `names` has the code for each name, with no sign."""
    return _write(steps, {name: Text(code) for name, code in names.items()}, partial(_code, syntax=syntax))


def _write(steps: Sequence[Step], leaves: Mapping[str, Text], write: Callable[..., Text]) -> str:
    last_use = {arg: position for position, step in enumerate(steps) for arg in step.args}
    written: dict[int, Text] = {}
    for position, step in enumerate(steps):
        args = [written[arg] for arg in step.args]
        written[position] = leaves[step.value] if step.op in NAMED else write(step, args)
        if len(written[position].text) > MAX_LENGTH:
            raise FormulaError("The formula is too long to write out; nest fewer of its functions.")
        for arg in set(step.args):
            if last_use[arg] == position:
                del written[arg]
    return written[len(steps) - 1].text


def ascii_name(text: str, otherwise: str = "v") -> str:
    """Return any text as a name of ASCII letters, digits and underscores, which begins with a letter."""
    letters = "".join(GREEK.get(letter, letter) for letter in unicodedata.normalize("NFKD", text))
    safe = re.sub(r"\W+", "_", letters.encode("ascii", "ignore").decode()).strip("_") or otherwise
    return f"v{safe}_" if safe[0].isdigit() else safe


def identifiers(formula: NamedSteps, target: str = "python") -> dict[str, str]:
    """Return the distinct, harmless names that variables and parameters have in `python` or `spreadsheet`."""
    found: dict[str, str] = {}
    fold = str.lower if target == "spreadsheet" else str
    taken = {"np", "scipy"}
    for name, spelling in _spellings(formula).items():
        safe = ascii_name(spelling)
        if CELL.fullmatch(safe) if target == "spreadsheet" else keyword.iskeyword(safe):
            safe += "_"
        while fold(safe) in taken:
            safe += "_"
        taken.add(fold(safe))
        found[name] = safe
    return found


def _spellings(formula: NamedSteps) -> dict[str, str]:
    return dict(zip(formula.variables + formula.parameters, formula.spellings + formula.parameters, strict=True))


def _leaves(formula: NamedSteps, target: str, names: Mapping[str, str]) -> dict[str, Text]:
    safe = identifiers(formula, target) if target in ("python", "spreadsheet") else {}
    leaves = {}
    for name, spelling in _spellings(formula).items():
        given = names.get(name, names.get(spelling))
        if target in NOTATIONS:
            leaves[name] = Text(NOTATIONS[target].name(spelling if given is None else given))
        elif given is not None:
            simple = re.fullmatch(r"[\w$.]+(\[\w+\])?|\([^()]*\)", given)
            leaves[name] = Text(given if simple else f"({given})")
        elif target == "formula":
            leaves[name] = Text(
                spelling if name in formula.parameters or (name, spelling) == ("x", LATER_X) else quote(spelling)
            )
        else:
            leaves[name] = Text(safe[name])
    return leaves


def _wrap(arg: Text, least: int, signed: bool = True) -> str:
    return arg.text if arg.binding >= least and (signed or arg.text[0] != "-") else f"({arg.text})"


def _code(step: Step, args: list[Text], syntax: Syntax) -> Text:
    """Return one step as code. Brackets keep the order of operations, so the code rounds as the steps do."""
    op = step.op
    if op == "number":
        return Text(syntax.number(step.value))
    if op in syntax.forms:
        return Text(syntax.forms[op].format(*(arg.text for arg in args)))
    sign = syntax.signs.get(op, op if op in ("*", "/", "^") else f" {op} ")
    if op in ("+", "-"):
        return Text(f"{_wrap(args[0], SUM)}{sign}{_wrap(args[1], PRODUCT, False)}", SUM)
    if op in ("*", "/"):
        return Text(f"{_wrap(args[0], PRODUCT)}{sign}{_wrap(args[1], POWER)}", PRODUCT)
    if op == "neg":
        return Text(f"-{_wrap(args[0], ATOM if syntax.negates_first else POWER)}", NEGATION)
    if op == "^":
        return Text(sign.join(_wrap(arg, ATOM) for arg in args), POWER)
    if op in COMPARISONS:
        return Text(sign.join(_wrap(arg, SUM) for arg in args), COMPARISON)
    raise InputError(f"This language has no function for {op}.")


def _formula(step: Step, args: list[Text], variables: tuple[str, ...]) -> Text:
    op = step.op
    if op == "^" and (args[0].text == "e" or (args[0].text == "E" and args[1].binding < ATOM)):
        args = [Text(f"({args[0].text})"), args[1]]
    if op in ("number", "pi", "neg", *"+-*/^", *COMPARISONS):
        return _code(step, args, FORMULA)
    if op in ("and", "or"):
        binding = AND if op == "and" else OR
        return Text(f"{_wrap(args[0], binding)} {op} {_wrap(args[1], binding + 1)}", binding)
    # Capitals tell a function from a parameter or a column of the same name.
    name = "Gamma" if op == "gamma" else op
    return Text(f"{op.upper() if name in variables else name}({', '.join(arg.text for arg in args)})")


def _spreadsheet(step: Step, args: list[Text]) -> Text:
    odd_order = step.op.startswith("bessel") and not args[0].text.isdecimal()
    if odd_order or (step.op in FUNCTIONS and step.op not in SPREADSHEET.forms):
        lacking = f"{step.op} of order {args[0].text}" if odd_order else step.op
        raise InputError(f"Spreadsheets have no function for {lacking}; use the Python equation, or export the data.")
    return _code(step, args, SPREADSHEET)
