"""The grammar, which turns tokens into the steps of a tape.

choice    = condition ["?" choice ":" choice | "if" condition "else" choice]
condition = ["not"] sum {comparison sum} {("and" | "or") ["not"] sum {comparison sum}}
sum       = product {("+" | "-") product}
product   = signed {["*" | "/" | "%" | "//"] signed}
signed    = {"+" | "-"} atom ["!"] [superscript] ["^" signed]
atom      = number | name | function "(" choice {"," choice} ")" | "(" choice ")" | "|" sum "|" | "√" atom
          | "frac" atom atom | "{" condition ":" choice {"," condition ":" choice} "," choice "}"
"""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from leastwise.errors import count, join
from leastwise.fitting.formula import tokens
from leastwise.fitting.formula.conditions import IF, put_written
from leastwise.fitting.formula.dialects import Source, read_source
from leastwise.fitting.formula.functions import COMPARISONS
from leastwise.fitting.formula.spellings import KEYWORDS, RESERVED, VARIADIC, own_name, readings
from leastwise.fitting.formula.tape import NAMED, Tape, needed
from leastwise.fitting.formula.tokens import LATER_X, FormulaError, Token, quote, value_of

MAX_DEPTH = 64
MAX_PARAMETERS = 100
BRACKETS = tokens.CLOSING
CLOSING = BRACKETS | {"|": "|"}
FACTORS = ("name", "function", "e", "column", "√", "frac", *CLOSING)
TESTS = (IF, "piecewise", "and", "or", "not")
NEGATIONS = ("not", "!", "~")


class Parser:
    """Reads one formula by recursive descent. Each rule is a method that returns its position on the tape."""

    def __init__(
        self, source: Source, columns: Sequence[str], tape: Tape, arguments: Mapping[str, int] | None = None
    ) -> None:
        """Start at the first token. In a function's definition, `arguments` are the expressions for its names."""
        self.tokens, self.variables, self.response = source
        self.columns, self.tape, self.arguments = columns, tape, arguments or {}
        self.parameters: dict[str, Token] = {}
        self.spellings: dict[str, str] = {}
        """How each column that is used was typed."""
        self.at = self.depth = 0
        self.in_bars = False
        self.open_tests = 0
        """How many calls such as IF are open, in which = compares."""
        self.open_power = False
        """Whether a factor that follows at once might be meant as part of the last exponent."""

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def skip(self, *kinds: str) -> bool:
        """Take the next tokens if they are of these kinds."""
        found = [token.kind for token in self.tokens[self.at : self.at + len(kinds)]] == list(kinds)
        self.at += len(kinds) * found
        return found

    def put(self, op: str, *args: int) -> int:
        return put_written(self.tape, op, *args)

    def deepen(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.next.error(f"is nested more than {MAX_DEPTH} deep; simplify the formula")

    def formula(self, may_be_constant: bool = False) -> int:
        result = self.choice()
        if self.next.kind != "end":
            raise self.stray()
        if self.response in self.parameters:
            raise self.parameters[self.response].error("is on both sides of the equation; solve for it first")
        if self.columns and self.parameters and not (self.spellings or may_be_constant):
            raise self.no_variable()
        return result

    def choice(self) -> int:
        first = self.condition()
        if self.next.kind not in ("?", "if"):
            return first
        self.deepen()
        opening, second = self.take(), self.choice()
        if not self.skip(otherwise := ":" if opening.kind == "?" else "else"):
            raise opening.error(f"needs “{otherwise}” and a value for the other case")
        arguments = (first, second) if opening.kind == "?" else (second, first)
        result = self.put(IF, *arguments, self.choice())
        self.depth -= 1
        return result

    def condition(self) -> int:
        """Read a sum, or comparisons that are joined by `and` and `or`. `a < x < b` is two comparisons."""
        alternatives: list[list[int]] = [[]]
        while True:
            # Before a bracket, a negation takes that bracket alone.
            negated = self.next.kind in NEGATIONS and self.tokens[self.at + 1].kind != "(" and bool(self.take())
            left, tests = self.sum(), []
            while self.next.kind in COMPARISONS or (self.next.kind == "=" and self.open_tests):
                op, right = self.take().kind, self.sum()
                tests.append(self.put("==" if op == "=" else op, left, right))
                left = right
            result = self.fold("and", tests or [left])
            alternatives[-1].append(self.put("not", result) if negated else result)
            if self.skip("or"):
                alternatives.append([])
            elif not self.skip("and"):
                return self.fold("or", [self.fold("and", tests) for tests in alternatives])

    def fold(self, op: str, arguments: list[int]) -> int:
        return reduce(partial(self.put, op), arguments)

    def sum(self) -> int:
        result = self.product()
        while self.next.kind in ("+", "-"):
            result = self.tape.put(self.take().kind, result, self.product())
        return result

    def product(self) -> int:
        result, op = self.signed(), "*"
        while True:
            token = self.next
            after_number = token.kind == "%" and self.tokens[self.at - 1].kind == "number"
            if after_number and self.tokens[self.at + 1].kind not in ("number", *FACTORS):
                raise token.error("gives a remainder, not a percentage; write 5% as 0.05")
            if token.text == "%" and self.may_be_comment(result):
                raise token.error("could begin a comment or give a remainder; remove the comment, or write mod(a, b)")
            if token.kind in ("*", "/", "%", "//"):
                op = self.take().kind
            elif token.kind not in FACTORS or (token.kind == "|" and self.in_bars):
                return result
            elif op != "*":
                raise token.error("could be above or below the line; write 1/(2*x) or (1/2)*x")
            elif self.open_power:
                raise token.error("could be in the exponent or after it; write e^(2*x) or (e^2)*x")
            result = self.put({"%": "mod", "//": "/"}.get(op, op), result, self.signed())
            result = self.put("floor", result) if op == "//" else result

    def may_be_comment(self, dividend: int) -> bool:
        """Return whether the next `%` has several words after it, or a word after it and no variable before it."""
        words = [token.kind == "name" for token in self.tokens[self.at + 1 : self.at + 3]]
        if not (self.columns and words[0]) or self.tokens[self.at + 1].text in self.variables:
            return False
        return words[1] or all(self.tape.steps[at].op != "variable" for at in needed(self.tape.steps, [dividend]))

    def signed(self) -> int:
        self.deepen()
        if self.next.kind in ("+", "-"):
            negative = self.take().kind == "-"
            result = self.put("neg", self.signed()) if negative else self.signed()
        else:
            result = self.power()
        self.depth -= 1
        return result

    def power(self) -> int:
        first = self.next
        if first.kind == "e" and self.tokens[self.at + 1].kind in ("^", "raised"):
            self.take()
            return self.put("exp", self.exponent(constant_base=True))
        base = self.atom()
        self.open_power = False
        if self.skip("!"):
            base = self.defined("factorial(u)", {"u": base})
        if self.next.kind in ("^", "raised"):
            return self.put("^", base, self.exponent(constant_base=first.kind == "number"))
        return base

    def exponent(self, constant_base: bool) -> int:
        sign = self.take()
        if sign.kind == "raised":
            self.open_power = False
            size = self.tape.number(abs(value_of(sign)))
            return self.tape.put("neg", size) if sign.text[0] == "⁻" else size
        result = self.signed()
        last = self.tokens[self.at - 1]
        apart = self.next.start > last.end or self.next.kind in CLOSING
        # `e^x sin(x)` and `x^2(1 - x)` are clear; `e^2x` and `x^-k t` are not.
        clear = last.kind in CLOSING.values() or (last.kind == "number" and apart and not constant_base)
        self.open_power = not (clear or (apart and self.next.kind == "function"))
        return result

    def atom(self) -> int:
        if self.next.kind in NEGATIONS and self.tokens[self.at + 1].kind == "(":
            self.take()
            return self.put("not", self.group())
        if self.next.kind not in ("number", *FACTORS):
            raise self.missing()
        if self.next.kind in CLOSING:
            return self.group()
        token = self.take()
        if token.kind == "number":
            return self.tape.number(value_of(token))
        if token.kind == "e":
            return self.put("exp", self.tape.number(1))
        if token.kind == "√":
            return self.root(token)
        if token.kind == "frac":
            return self.put("/", self.braced(token), self.braced(token))
        if token.kind == "column":
            if token.text not in self.columns:
                raise token.error("is not one of the chosen predictors; choose it, or check its spelling")
            # A bare x is the first predictor, so a later column of that name keeps its backticks.
            return self.variable(token.text, LATER_X if token.text == "x" != self.columns[0] else token.text)
        return self.call(token) if token.kind == "function" else self.name(token)

    def name(self, token: Token) -> int:
        name = token.text
        if name in self.arguments:
            return self.arguments[name]
        if name in ("pi", "π") or (name in ("PI", "Pi") and name not in self.variables):
            self.skip("(", ")")
            return self.tape.put("pi")
        if name in self.variables:
            column = self.variables[name]
            # A name such as t or A2 is the variable only in this formula, so it is not kept for writing it out.
            own = name in (column, "x", f"x{self.columns.index(column) + 1}" * (len(self.columns) > 1))
            return self.variable(column, name if own else "x" if column == self.columns[0] else column)
        self.parameters.setdefault(name, token)
        if len(self.parameters) > MAX_PARAMETERS:
            raise token.error(f"is one more than the limit of {MAX_PARAMETERS} parameters; use fewer")
        return self.tape.put("parameter", value=name)

    def variable(self, column: str, spelling: str) -> int:
        self.spellings.setdefault(column, spelling)
        return self.tape.put("variable", value=column)

    def root(self, token: Token) -> int:
        if token.text != "√" and self.next.kind == "[":
            degree = self.group()
            odd = (self.tape.constant(degree) or 0) % 2 == 1
            return self.defined("sign(u)*abs(u)^(1/n)" if odd else "u^(1/n)", {"n": degree, "u": self.braced(token)})
        return self.put("sqrt", self.bare_argument(token))

    def braced(self, command: Token) -> int:
        if self.next.kind != "{":
            raise command.error("needs braces around each of its parts")
        return self.group()

    def call(self, token: Token) -> int:
        power = None
        # sin^2(x) and sin²(x). Not sin^-1(x), which may mean the inverse.
        if self.skip("^", "number") or (self.next.kind == "raised" and value_of(self.next) > 0 and self.take()):
            power = value_of(self.tokens[self.at - 1])
        elif self.skip("^", "{", "number", "}"):
            power = value_of(self.tokens[self.at - 2])
        bracket = self.next.kind
        arguments = self.listed(token) if bracket in BRACKETS else [self.bare_argument(token)]
        result = self.applied(token, bracket, arguments)
        return result if power is None else self.put("^", result, self.tape.number(power))

    def applied(self, token: Token, bracket: str, arguments: list[int]) -> int:
        typed = token.module + token.text
        name = own_name(typed)
        if name in ("min", "max", "and", "or") and len(arguments) > 1:
            return self.fold(name, arguments)
        if name in (IF, "piecewise") and len(arguments) > 1:
            return self.cases(arguments, value_first=name == "piecewise")
        if name.startswith("log_") and name != "log_10":
            return self.defined(f"ln(u, {name[4:]})", {"u": arguments[0]})
        ways = readings(typed, bracket)
        for pattern, definition in ways:
            if len(pattern) == len(arguments) and all(map(self.matches, pattern, arguments)):
                named = dict(zip(pattern, arguments, strict=True))
                return self.put(name, *arguments) if definition is None else self.defined(definition, named)
        fitting = [f"{token.text}({', '.join(pattern)})" for pattern, _ in ways if len(pattern) == len(arguments)]
        if fitting:
            advice = "; for any base write ln(x)/ln(b)" if name == "ln" else ""
            raise token.error(
                f"needs a number for one of its arguments, as in {fitting[0].replace('n, ', '2, ')}{advice}"
            )
        sizes = sorted({len(pattern) for pattern, _ in ways}) if name not in VARIADIC else [2]
        wanted = " or ".join([*map(str, sizes[:-1]), count(sizes[-1], "argument")])
        as_factor = len(arguments) == 1 and token.text not in RESERVED
        advice = f"write {token.text}*(…) to multiply" if as_factor else "decimals take a point"
        raise token.error(f"takes {wanted}, not {len(arguments)}; {advice}")

    def matches(self, pattern: str, argument: int) -> bool:
        if pattern == "n":
            return all(self.tape.steps[at].op not in NAMED for at in needed(self.tape.steps, [argument]))
        return pattern.isalpha() or self.tape.constant(argument) == float(pattern)

    def defined(self, definition: str, arguments: Mapping[str, int]) -> int:
        return Parser(read_source(definition, ()), (), self.tape, arguments).formula()

    def cases(self, arguments: list[int], value_first: bool = False) -> int:
        """Return the value of the first condition that holds, or else the last argument, or else 0."""
        result = arguments.pop() if len(arguments) % 2 else self.tape.number(0)
        while arguments:
            second, first = arguments.pop(), arguments.pop()
            result = self.put(IF, *((second, first) if value_first else (first, second)), result)
        return result

    def bare_argument(self, function: Token) -> int:
        """Read the x of `ln x` or `√x`, where it is plain how far the function reaches."""
        if self.next.kind in BRACKETS:
            return self.group()
        if self.next.kind in ("number", "name", "column"):
            argument = self.atom()
            if self.next.kind in ("+", "-", "end", ",", *COMPARISONS, *CLOSING.values()):
                return argument
        raise function.error(f"needs brackets around its argument, as in {function.text}(x)")

    def group(self) -> int:
        """Read one expression in brackets or bars, or Desmos's pieces: `{x < c: a, b}`."""
        opening = self.take()
        outer, self.in_bars = self.in_bars, opening.kind == "|"
        parts = [self.choice()]
        if opening.kind == "{" and self.next.kind == ":":
            while self.skip(":"):
                parts.append(self.choice())
                if not self.skip(","):
                    raise opening.error("leaves the curve undefined elsewhere; end it with a comma and a last value")
                parts.append(self.choice())
        elif opening.text == "\\{" and self.tape.steps[parts[0]].op in (*COMPARISONS, "and"):
            raise opening.error("restricts the curve; remove it, and set a range of x or bounds for a parameter")
        self.close(opening, outer)
        return self.put("abs", parts[0]) if opening.kind == "|" else self.cases(parts)

    def listed(self, function: Token) -> list[int]:
        """Read a function's arguments. Mathematica's lists among them are flattened."""
        opening = self.take()
        outer, self.in_bars = self.in_bars, False
        name = own_name(function.text)
        has_lists, lists = opening.kind == "[" and name in ("piecewise", "clip"), 0
        arguments: list[int] = []
        self.open_tests += name in TESTS
        while not arguments or self.skip(","):
            while has_lists and self.skip("{"):
                lists += 1
            if name not in TESTS and self.skip("name", "="):
                keyword = self.tokens[self.at - 2]
                if KEYWORDS.get(keyword.text) == 2 and len(arguments) == 1:
                    arguments.append(self.tape.number(0))
                if KEYWORDS.get(keyword.text) != len(arguments):
                    raise keyword.error("cannot be given by name here; give the arguments in their order")
            arguments.append(self.choice())
            while lists and self.skip("}"):
                lists -= 1
            if name in ("ln", "arctan") and tokens.is_decimal(self.tokens[self.at - 1 : self.at + 2]):
                raise self.next.error("could be a decimal comma; write decimals with a point, or put a space after it")
        self.open_tests -= name in TESTS
        self.close(opening, outer)
        return arguments

    def close(self, opening: Token, in_bars: bool) -> None:
        if self.next.kind == "end":
            raise opening.error(f"is never closed; add {CLOSING[opening.kind]}")
        if not self.skip(CLOSING[opening.kind]):
            raise self.stray()
        self.in_bars = in_bars

    def missing(self) -> FormulaError:
        if self.next.kind != "end":
            return self.next.error("needs a number or a name before it")
        if self.at:
            return self.tokens[self.at - 1].error("needs a number or a name after it")
        return FormulaError("The formula is empty; type one such as a*exp(b*x).")

    def stray(self) -> FormulaError:
        problems = {
            ",": "is not between a function's arguments; write decimals with a point, as in 1.5",
            "=": "is one too many; type a single equation",
            "~": "is one too many; type a single equation",
            ":": "needs a condition and “?” before it, as in x < c ? a : b",
            "number": "needs an operator before it, such as * or ^",
            "^": "follows another power; add brackets",
            "raised": "follows another power; add brackets",
        }
        other = "has no opening bracket to match" if self.next.kind in CLOSING.values() else "has no meaning here"
        return self.next.error(problems.get(self.next.kind, f"{other}; remove it"))

    def no_variable(self) -> FormulaError:
        for name, token in self.parameters.items():
            for variable in filter(None, () if name.endswith("max") else [*self.variables, "x1", "x_1"]):
                for factors in (
                    (name.removesuffix(variable), variable),
                    (variable, name.removeprefix(variable)),
                ):
                    if name not in factors and len(name) <= 20 and factors[1][0].isalpha():
                        meant = ("{}({})" if factors[0] in RESERVED else "{}*{}").format(*factors)
                        return token.error(f"is one name, so the formula has no variable; write {meant}")
        likely = (token for name, token in self.parameters.items() if name in ("X", "t", "T"))
        named = join([quote(name) for name in self.columns[:4] if name != "x"])
        return next(likely, next(iter(self.parameters.values()))).error(
            f"is a parameter, and the formula has no variable; write x for it{named and f', or {named}'}"
        )
