"""Setting one step of a formula as it is printed, in LaTeX or in MathML."""

import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple

from leastwise.fitting.equation import number
from leastwise.fitting.formula.conditions import IF
from leastwise.fitting.formula.functions import COMPARISONS
from leastwise.fitting.formula.greek import GREEK
from leastwise.fitting.formula.tape import Step

OR, AND, COMPARISON, SUM, PRODUCT, NEGATION, POWER, ATOM = range(8)
SUBSCRIPTED = re.compile(r"([^\W\d_]+)(?:(\d+)|_([^\W_]+))")
LATEX_SIGNS = {sign: f"\\{sign}" for sign in "_%#& "} | {"[": r"\lbrack ", "]": r"\rbrack ", "°": r"{}^\circ "}


class Text(NamedTuple):
    text: str
    binding: int = ATOM
    """How tightly its outermost operator binds."""


class Notation(NamedTuple):
    forms: Mapping[str, str]
    """How each operator is set, and each function that is more than its name and a bracket."""
    name: Callable[[str], str]
    needs_dot: re.Pattern[str]
    """Matches the start of a factor that could not follow another without a sign."""
    tall: re.Pattern[str]
    """Finds what would be too small to read in an exponent."""
    minus: str = "-"
    """The sign of a negative power of ten."""


def as_printed(value: float) -> str:
    """Return a number with all its digits, and with an exponent if it is very small or a million or more."""
    return f"{Decimal(number(value)).normalize():e}" if abs(value) >= 1e6 else number(value)


def typeset(step: Step, args: list[Text], notation: Notation) -> Text:
    """Return a step that is not a name, given its arguments as they are set."""
    op, forms, texts = step.op, notation.forms, [arg.text for arg in args]
    minus = forms["neg"].format("")

    def form(name: str, *parts: object) -> str:
        return forms[name].format(*parts)

    def wrap(arg: Text, least: int, signed: bool = True) -> str:
        plain = arg.binding >= least and (signed or not arg.text.startswith(minus))
        return arg.text if plain else form("()", arg.text)

    if op == "number":
        digits, _, exponent = as_printed(step.value).partition("e")
        return (
            Text(form("scientific", digits, str(int(exponent)).replace("-", notation.minus)), PRODUCT)
            if exponent
            else Text(form("number", digits))
        )
    if op in ("+", "-"):
        return Text(form(op, wrap(args[0], SUM), wrap(args[1], PRODUCT, False)), SUM)
    if op == "*":
        right = wrap(args[1], PRODUCT, False)
        return Text(form("·" if notation.needs_dot.match(right) else "*", wrap(args[0], PRODUCT), right), PRODUCT)
    if op == "/" and args[0].binding > SUM and texts[0].startswith(minus):
        return Text(minus + form(op, texts[0].removeprefix(minus), texts[1]), NEGATION)
    if op == "/":
        return Text(form(op, *texts), POWER)
    if op == "neg":
        return Text(form(op, wrap(args[0], PRODUCT, False)), NEGATION)
    if op == "^":
        return Text(form(op, wrap(args[0], ATOM), texts[1]), POWER)
    if op == "exp" and not notation.tall.search(texts[0]):
        return Text(form("e^", texts[0]), POWER)
    if op in COMPARISONS:
        return Text(form(op, *(wrap(arg, SUM) for arg in args)), COMPARISON)
    if op in ("and", "or"):
        return Text(form(op, *(wrap(arg, COMPARISON) for arg in args)), OR)
    if op in forms:
        return Text(form(op, *texts), COMPARISON if op in (IF, "not") else ATOM)
    return Text(form("call", op, form("()", forms[","].join(texts))))


def latex_name(name: str) -> str:
    """Write a name in LaTeX: `tau_1` as τ₁, `Vmax` upright, and nothing that LaTeX or Markdown would act on."""
    name = unicodedata.normalize("NFKC", name)
    if match := SUBSCRIPTED.fullmatch(name):
        return f"{_latex_word(match[1])}_{{{match[2] or _latex_word(match[3])}}}"
    return _latex_word(name)


def _latex_word(word: str) -> str:
    if word in GREEK or word in GREEK.values():
        return f"\\{GREEK.get(word, word)}"
    if word.isascii() and word.isalnum() and (len(word) == 1 or word.isdigit()):
        return word
    signs = LATEX_SIGNS | {letter: f"\\{name} " for letter, name in GREEK.items()}
    kept = (signs.get(sign, sign if sign.isalnum() or sign in "().,:/+-" else r"\ ") for sign in word)
    return rf"\mathrm{{{''.join(kept)}}}"


def _mathml_name(name: str) -> str:
    if match := SUBSCRIPTED.fullmatch(name):
        subscript = f"<mn>{match[2]}</mn>" if match[2] else _mathml_word(match[3])
        return f"<msub>{_mathml_word(match[1])}{subscript}</msub>"
    return _mathml_word(name)


def _mathml_word(word: str) -> str:
    letters = {name: letter for letter, name in GREEK.items()}
    return f"<mi>{html.escape(letters.get(word, word))}</mi>"


_LATEX_BRACKETS = r"\left({0}\right)"
_LATEX_OPERATORS = {"+": "+", "-": "-", "·": r"\cdot", "and": r"\text{{ and }}", "or": r"\text{{ or }}"}
_LATEX_OPERATORS |= {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "==": "=", "!=": r"\ne"}
_LATEX_COMMANDS = ("exp", "ln", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "coth")
LATEX = Notation(
    {
        **{op: f"{{0}} {sign} {{1}}" for op, sign in _LATEX_OPERATORS.items()},
        **{name: f"\\{name}{_LATEX_BRACKETS}" for name in _LATEX_COMMANDS},
        **{name: rf"\{name}\left({{0}}, {{1}}\right)" for name in ("min", "max")},
        **{f"log{base}": rf"\log_{{{{{base}}}}}{_LATEX_BRACKETS}" for base in (2, 10)},
        **{f"bessel{kind.lower()}": kind + r"_{{{0}}}\left({1}\right)" for kind in "JYIK"},
        "number": "{0}",
        "scientific": r"{0} \times 10^{{{1}}}",
        "pi": r"\pi",
        "()": _LATEX_BRACKETS,
        ",": ", ",
        "call": r"\operatorname{{{0}}}{1}",
        "neg": "-{0}",
        "*": r"{0}\,{1}",
        "/": r"\frac{{{0}}}{{{1}}}",
        "^": "{0}^{{{1}}}",
        "e^": "e^{{{0}}}",
        "sqrt": r"\sqrt{{{0}}}",
        "abs": r"\left|{0}\right|",
        "floor": r"\left\lfloor {0}\right\rfloor ",
        "ceil": r"\left\lceil {0}\right\rceil ",
        "gamma": rf"\Gamma{_LATEX_BRACKETS}",
        "normcdf": rf"\Phi{_LATEX_BRACKETS}",
        "not": rf"\text{{{{not }}}} {_LATEX_BRACKETS}",
        IF: r"\begin{{cases}} {1} & \text{{if }} {0} \\ {2} & \text{{otherwise}} \end{{cases}}",
    },
    latex_name,
    re.compile(r"\d|\\frac"),
    re.compile(r"\\frac|\^|\\begin"),
)


def _fenced(opening: str, closing: str, inside: str = "{0}") -> str:
    return f"<mrow><mo>{opening}</mo>{inside}<mo>{closing}</mo></mrow>"


def _case(value: str, condition: str) -> str:
    return f'<mtr><mtd style="text-align: left">{value}</mtd><mtd style="text-align: left">{condition}</mtd></mtr>'


_MATHML_OPERATORS = {"+": "+", "-": "−", "·": "⋅", "and": "and", "or": "or"}
_MATHML_OPERATORS |= {"<": "&lt;", "<=": "≤", ">": "&gt;", ">=": "≥", "==": "=", "!=": "≠"}
_MATHML_BRACKETS = _fenced("(", ")")
_UPRIGHT = '<mi mathvariant="normal">{}</mi>'
MATHML = Notation(
    {
        **{op: f"{{0}}<mo>{sign}</mo>{{1}}" for op, sign in _MATHML_OPERATORS.items()},
        **{f"log{base}": f"<msub><mi>log</mi><mn>{base}</mn></msub>{_MATHML_BRACKETS}" for base in (2, 10)},
        **{
            f"bessel{kind.lower()}": f"<msub>{_UPRIGHT.format(kind)}<mrow>{{0}}</mrow></msub>{_fenced('(', ')', '{1}')}"
            for kind in "JYIK"
        },
        "number": "<mn>{0}</mn>",
        "scientific": "<mn>{0}</mn><mo>×</mo><msup><mn>10</mn><mn>{1}</mn></msup>",
        "pi": "<mi>π</mi>",
        "()": _MATHML_BRACKETS,
        ",": "<mo>,</mo>",
        "call": "<mi>{0}</mi>{1}",
        "neg": '<mo form="prefix">−</mo>{0}',
        "/": "<mfrac><mrow>{0}</mrow><mrow>{1}</mrow></mfrac>",
        "^": "<msup><mrow>{0}</mrow><mrow>{1}</mrow></msup>",
        "e^": f"<msup>{_UPRIGHT.format('e')}<mrow>{{0}}</mrow></msup>",
        "sqrt": "<msqrt>{0}</msqrt>",
        "abs": _fenced("|", "|"),
        "floor": _fenced("⌊", "⌋"),
        "ceil": _fenced("⌈", "⌉"),
        "gamma": _UPRIGHT.format("Γ") + _MATHML_BRACKETS,
        "normcdf": _UPRIGHT.format("Φ") + _MATHML_BRACKETS,
        "not": f"<mi>not</mi>{_MATHML_BRACKETS}",
        IF: "<mrow><mo>{{</mo><mtable>"
        + _case("{1}", "<mtext>if&#160;</mtext>{0}")
        + _case("{2}", "<mtext>otherwise</mtext>")
        + "</mtable></mrow>",
    },
    _mathml_name,
    # Every product has its dot, which shows whether `kx` is one name and whether `W(x)` is a function.
    re.compile(""),
    re.compile("<mfrac|<msup|<mtable"),
    "−",
)
