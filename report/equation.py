"""A fitted equation as MathML that a browser can break into lines.

Browsers never break one `<math>` element, so each term gets its own. A term that is still too wide for a narrow column
is unfolded: a fraction is written with a slash, a power with `exp` or `^`, and the inside of a bracket can break too.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, fromstring, tostring

from markupsafe import Markup

from leastwise.fitting.formula.parse import conventions, parse_own
from leastwise.fitting.formula.translate import translate
from leastwise.fitting.formula.typeset import as_printed
from leastwise.fitting.result import Result

WIDEST = 30
"""The width of a term that fits a narrow column, in digits."""
_SIGNS = ("+", "−", "=")
_NUMBER = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_NAME_OR_NUMBER = re.compile(rf"(`[^`]*`|(?<![\w.]){_NUMBER}(?![\w.]))")
_POWER_TERM = re.compile(rf"(?:^-?| [+-] ){_NUMBER}(?:\*(?:x|\(x [+-] {_NUMBER}\))(?:\^\d+)?)?")
_SET_NUMBER = re.compile(r"(?<=<mn>)[^<]+")
_DECIMAL = re.compile(r"(?<=<mn>)[\d.]+(?=</mn>)")
_NEW_LINE = Element("br")
# A number needs no dot before a letter or a bracket.
_NEEDLESS_DOT = re.compile(r"(</mn>(?:</msup>)?)<mo>⋅</mo>(?=<mi|<msub>|<mrow><mo|<msup><mrow><m[ir]|<msup><mi)")
_THIN_SPACE = r'\1<mo lspace="0" rspace="0.15em">&#8290;</mo>'


def typeset_equation(result: Result) -> Markup:
    """Return `y = …` with the fitted numbers, and how any dates are counted. A curve with no formula stays text."""
    if not result.specification.model.has_formula:
        return Markup.escape(result.equation)
    written = result.equation.removeprefix("y = ").removesuffix(result.counting)
    terms, predictors = _POWER_TERM.findall(written), tuple(result.sample.predictors)
    if "".join(terms) == written:
        typeset = Markup("".join(_typeset_term(term, predictors) for term in terms))
    else:
        typeset = _typeset(written, predictors)
    return typeset + (Markup('<span class="hint">{}</span>').format(result.counting) if result.counting else "")


def _typeset_term(term: str, predictors: tuple[str, ...]) -> str:
    """Typeset a term of a polynomial with stand-ins for all its numbers, and then put the numbers in.

    No two moves of a degree's slider give equations of one form, but their terms have only a few forms between them.
    """
    real = []

    def stand_in(found: re.Match[str]) -> str:
        digits, _, exponent = as_printed(float(found[0])).partition("e")
        real.extend([digits, "10", str(int(exponent)).replace("-", "−")] if exponent else [digits])
        as_wide = "2" * len(digits) if len(digits) < 3 else "2.".ljust(min(len(digits), 14), "2")
        return f"{as_wide}e-22" if exponent else as_wide

    form = re.sub(_NUMBER, stand_in, term)
    if term.startswith(" "):  # A later term is set after a first one, which is then cut off.
        mathml = _typeset_form(f"0{form}", predictors).partition("</math>")[2]
    else:
        mathml = _typeset_form(form, predictors)
    return _SET_NUMBER.sub(lambda _: real.pop(0), mathml)


def _typeset(written: str, predictors: tuple[str, ...]) -> Markup:
    """Typeset an equation with stand-ins for its decimals, and then put the decimals in.

    While a control moves, mostly the decimals change. So the slow part is remembered, and lines break where they did.
    """
    pieces = _NAME_OR_NUMBER.split(written)
    numbers = {at: as_printed(float(each)).partition("e") for at, each in enumerate(pieces) if _is_number(at, each)}
    decimals = {at: parts for at, parts in numbers.items() if "." in parts[0]}
    width = sum(len(digits) for digits, _, _ in decimals.values()) // max(len(decimals), 1)
    real = {}
    for count, (at, (digits, e, exponent)) in enumerate(decimals.items()):
        stand_in = f"1.{count:0{min(max(width - 3, 1), 12)}d}1"
        real[stand_in], pieces[at] = digits, stand_in + e + exponent
    form = _typeset_form("".join(pieces), predictors)
    return Markup(_DECIMAL.sub(lambda found: real.get(found[0], found[0]), form))


def _is_number(position: int, piece: str) -> bool:
    return position % 2 == 1 and not piece.startswith("`")


@lru_cache(maxsize=1024)
def _typeset_form(written: str, predictors: tuple[str, ...]) -> str:
    formula = parse_own(written, predictors, may_be_constant=True)
    meant = "".join(f"<mtext>,&#8195;</mtext>{call}<mo>=</mo>{text}" for call, text in conventions(formula, "mathml"))
    # Every name in the markup has been escaped.
    return breakable(f"<mi>y</mi><mo>=</mo>{translate(formula, 'mathml')}{meant}")


def breakable(mathml: str) -> str:
    """Return a row of MathML as several `<math>` elements, none of which is much wider than `WIDEST`."""
    return "".join(map(_written, _pieces(_unfolded(fromstring(f"<mrow>{mathml}</mrow>")))))


def _written(piece: list[Element]) -> str:
    if piece[0] is _NEW_LINE:
        return "<br>"
    if piece[0].tag == "mo" and piece[0].text in _SIGNS:
        piece[0].attrib.setdefault("form", "infix")
    math = Element("math", displaystyle="true")
    math.extend(piece)
    for row in math.iter("mrow"):
        if not any(each.tag in ("mfrac", "mtable") for each in row.iter()):
            _keep_small(row)
    return _NEEDLESS_DOT.sub(_THIN_SPACE, tostring(math, "unicode", short_empty_elements=False))


def _pieces(row: Iterable[Element]) -> Iterator[list[Element]]:
    """Yield the terms of a row, and split further any term that is too wide."""
    piece: list[Element] = []
    for each in row:
        begins_term = each.tag == "mo" and each.text in ("+", "−") and each.get("form") != "prefix"
        overflows = sum(map(_width, [*piece, each])) > WIDEST and each.text not in (")", ",", ";")
        if piece and (begins_term or overflows or _NEW_LINE in (each, piece[0])):
            yield piece
            piece = []
        piece.append(each)
    yield piece


def _width(element: Element) -> float:
    if not len(element):
        return len(element.text or "") + (element.text in _SIGNS)
    widths = [*map(_width, element)]
    if element.tag in ("mfrac", "mtable"):
        return max(widths) + 1
    return widths[0] + 0.75 * widths[1] if element.tag in ("msup", "msub") else sum(widths)


def _unfolded(row: Iterable[Element]) -> Iterator[Element]:
    """Yield a row's elements, with those that are too wide replaced by narrower ones that mean the same."""
    for each in row:
        if not len(each) or _width(each) <= WIDEST:
            yield each
        elif each.tag == "mfrac":
            yield from (*_bracketed(each[0]), _sign("/"), *_bracketed(each[1]))
        elif each.tag == "msqrt":
            yield from (_sign("√"), *_bracketed(each))
        elif each.tag == "msup":
            yield from _power(*each)
        elif each.tag == "mrow" and each[-1].tag == "mtable":
            yield from _cases(each[-1])
        elif each.tag == "mrow":
            _keep_small(each)
            yield from _unfolded(each)
        else:
            yield each


def _power(base: Element, exponent: Element) -> Iterator[Element]:
    if base.tag == "mi":
        yield from (fromstring("<mi>exp</mi>"), *_bracketed(exponent))
    elif _width(exponent) > WIDEST / 3:
        yield from (*_unfolded(base), _sign("^"), *_bracketed(exponent))
    else:
        *before, last = _unfolded(base)
        raised = Element("msup")
        raised.extend([last, exponent])
        yield from (*before, raised)


def _cases(table: Element) -> Iterator[Element]:
    """Yield each case on a line of its own. Further cases under "otherwise" carry the list on."""
    (value, condition), (other, otherwise) = table
    yield from (*_unfolded(value), _sign(","), *_unfolded(condition), _sign(";"), _NEW_LINE)
    if len(other) == 1 and len(other[0]) and other[0][-1].tag == "mtable":
        yield from _cases(other[0][-1])
    else:
        yield from (*_unfolded(other), _sign(","), *otherwise)


def _bracketed(row: Element) -> Iterator[Element]:
    is_one_symbol = len(row) == 1 and not len(row[0]) and row.tag != "msqrt"
    return iter(row) if is_one_symbol else iter([_sign("("), *_unfolded(row), _sign(")")])


def _keep_small(row: Element) -> None:
    """Keep a row's brackets from stretching, which would also widen them."""
    for sign in row:
        if sign.tag == "mo" and sign.text in ("(", ")", "|"):
            sign.set("stretchy", "false")


def _sign(text: str) -> Element:
    sign = Element("mo", stretchy="false")
    sign.text = text
    return sign
