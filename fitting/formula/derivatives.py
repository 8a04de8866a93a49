"""Exact derivatives, written onto the tape by the chain rule from the result backwards."""

import math
from collections.abc import Callable, Sequence

from leastwise.fitting.formula.calls import Call
from leastwise.fitting.formula.functions import FUNCTIONS, SWITCHES
from leastwise.fitting.formula.tape import Tape, names_in, needed


def differentiate(tape: Tape, result: int, names: Sequence[str]) -> list[int]:
    """Return the derivative of the expression `result` by each name."""
    depends = names_in(tape.steps, set(names))
    adjoints = {result: tape.number(1)}
    found = dict.fromkeys(names, tape.number(0))
    for position in reversed(needed(tape.steps, [result])):
        if position not in adjoints or not depends[position]:
            continue
        step = tape.steps[position]
        if step.op in (*SWITCHES, "floor", "ceil"):
            continue
        if not step.args:
            found[step.value] = adjoints[position]
        for side, arg in enumerate(step.args):
            if depends[arg]:
                share = _share(tape, adjoints[position], position, side)
                adjoints[arg] = tape.simplified("+", adjoints[arg], share) if arg in adjoints else share
    return list(found.values())


def _share(tape: Tape, adjoint: int, f: int, side: int) -> int:
    """Return `adjoint` times the derivative of step f by its argument on that side."""
    put, number = tape.simplified, tape.number
    op, args, _ = tape.steps[f]
    u, other = args[side], args[side - 1]
    if isinstance(op, Call):
        return put("chain*", adjoint, put(Call(op.function, side), *args))
    if op in ("+", "-", "neg"):
        return adjoint if op == "+" or (op == "-" and side == 0) else put("neg", adjoint)
    if op == "/":
        quotient = put("chain/", adjoint, args[1])
        return put("neg", put("chain*", quotient, f)) if side else quotient
    if op == "^" and side == 0 and tape.constant(other) is None:
        return put("chain/", put("chain*", put("chain*", adjoint, f), other), u)
    if op in FUNCTIONS and FUNCTIONS[op].slopes:
        return put("chain*", adjoint, put(f"{op}′{side}", *args))

    def square(of: int) -> int:
        return put("*", of, of)

    def bell() -> int:
        return put("*", number(2 / math.sqrt(math.pi)), put("exp", put("neg", square(u))))

    def density(at: int) -> int:
        return put("*", number(1 / math.sqrt(2 * math.pi)), put("exp", put("*", square(at), number(-0.5))))

    def larger(first: int, second: int) -> int:
        """Return 1 where first > second, a half where they tie, and 0 elsewhere."""
        return put("*", put("+", put("sign", put("-", first, second)), number(1)), number(0.5))

    one = number(1)
    slopes: dict[str, Callable[[], int]] = {
        "*": lambda: other,
        "^": lambda: put("*", f, put("ln", other)) if side else put("*", other, put("^", u, put("-", other, one))),
        "exp": lambda: f,
        "expm1": lambda: put("exp", u),
        "log1p": lambda: put("/", one, put("+", one, u)),
        "ln": lambda: put("/", one, u),
        "log10": lambda: put("/", number(1 / math.log(10)), u),
        "log2": lambda: put("/", number(1 / math.log(2)), u),
        "sqrt": lambda: put("/", number(0.5), f),
        "abs": lambda: put("sign", u),
        "sin": lambda: put("cos", u),
        "cos": lambda: put("neg", put("sin", u)),
        "tan": lambda: put("+", one, square(f)),
        "arcsin": lambda: put("/", one, put("sqrt", put("-", one, square(u)))),
        "arccos": lambda: put("/", number(-1), put("sqrt", put("-", one, square(u)))),
        "arctan": lambda: put("/", one, put("+", one, square(u))),
        "atan2": lambda: put("/", put("neg", other) if side else other, put("+", square(u), square(other))),
        "sinh": lambda: put("cosh", u),
        "cosh": lambda: put("sinh", u),
        "tanh": lambda: square(put("sech", u)),
        "coth": lambda: put("/", number(-1), square(put("sinh", u))),
        "sech": lambda: put("neg", put("*", f, put("tanh", u))),
        "arsinh": lambda: put("/", one, put("sqrt", put("+", one, square(u)))),
        "arcosh": lambda: put("/", one, put("sqrt", put("-", square(u), one))),
        "artanh": lambda: put("/", one, put("-", one, square(u))),
        "erf": bell,
        "erfc": lambda: put("neg", bell()),
        "normcdf": lambda: density(u),
        "norminv": lambda: put("/", one, density(f)),
        "gamma": lambda: put("*", f, put("digamma", u)),
        "lgamma": lambda: put("digamma", u),
        "lambertw": lambda: put("/", put("exp", put("neg", f)), put("+", one, f)),
        "min": lambda: larger(other, u),
        "max": lambda: larger(u, other),
        "mod": lambda: put("/", put("-", f, other), u) if side else one,
    }
    return put("chain*", adjoint, slopes[op]())
