"""The typeset equation, which must break into lines and still mean the same."""

import re
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

import leastwise as lw
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.translate import translate
from leastwise.report.equation import breakable, typeset_equation

LONG = "1.234567*x + 2.345678*x^2 - 3.456789*x^3 + 4.567891*x^4"


def as_typed(element):
    """Read MathML back as a formula."""
    parts = [as_typed(each) for each in element]
    forms = {"mfrac": "(({})/({}))", "msup": "{}^({})", "msqrt": "sqrt({})"}
    if element.tag in forms:
        return forms[element.tag].format(*(["".join(parts)] if element.tag == "msqrt" else parts))
    return "".join(parts) or {"⋅": "*", "\u2062": "*", "−": "-", "√": "sqrt"}.get(element.text, element.text)


@pytest.mark.parametrize(
    "text",
    [LONG, f"2 - ({LONG})/(1 + {LONG})*x", f"3*exp(-({LONG})/99)", f"({LONG})^2", f"sqrt({LONG})", f"1.01^({LONG})"],
)
def test_a_long_equation_breaks_into_short_pieces_that_mean_the_same(text):
    formula, x = parse(text), np.array([0.5, 1.5])
    pieces = fromstring(f"<p>{breakable(translate(formula, 'mathml'))}</p>")
    assert max(len("".join(piece.itertext())) for piece in pieces) <= 32
    assert parse(as_typed(pieces)).evaluate({"x": x}) == pytest.approx(formula.evaluate({"x": x}))


def test_long_cases_get_a_line_each():
    formula = parse(f"x < 1 ? {LONG} : x < 2 ? 2 + {LONG} : 3")
    lines = [re.sub("<[^>]+>", "", line) for line in breakable(translate(formula, "mathml")).split("<br>")]
    assert [line.rpartition(",")[2] for line in lines] == ["if\xa0x&lt;1;", "if\xa0x&lt;2;", "otherwise"]


def test_a_name_stays_text_and_a_power_of_ten_is_raised():
    u, v = np.arange(5.0), np.arange(5.0) ** 2
    typeset = typeset_equation(lw.fit({"<b>": u, "v": v}, 2e-7 * u + 3e-7 * v))
    assert ("<b>" in typeset, "&lt;b&gt;" in typeset) == (False, True)
    assert "<msup><mn>10</mn><mn>−7</mn></msup>" in typeset


@pytest.mark.parametrize("seed", range(5))
def test_an_equation_keeps_its_numbers_however_large_or_small(seed):
    random, x = np.random.default_rng(seed), np.linspace(1, 9, 30)
    for size in (1e-7, 1, 1e5, 1e9, 1e20):
        result = lw.fit(x, size * random.normal(size=30), "poly4")
        pieces = fromstring(f"<p>{typeset_equation(result)}</p>")
        read = parse(as_typed(pieces).removeprefix("y=").replace("×", "*"))
        assert read.evaluate({"x": x}) == pytest.approx(result.predict(x), abs=1e-3 * size)
        assert not re.search(r"<mn>\d{7}", typeset_equation(result))


@pytest.mark.parametrize("degree", [0, 1, 3, 12])
@pytest.mark.parametrize(("start", "size"), [(0, 1), (-30, -1e-6), (2000, 1e8), (1.7e9, 50)])
def test_a_polynomial_is_set_term_by_term_as_it_would_be_whole(degree, start, size):
    x = start + np.linspace(0, 20, 40)
    result = lw.fit({"t2": x}, size * np.random.default_rng(degree).normal(size=40), f"poly{degree}")
    whole = translate(parse(result.equation.removeprefix("y = "), ["t2"], may_be_constant=True), "mathml")
    expected = fromstring(f"<p>{breakable(f'<mi>y</mi><mo>=</mo>{whole}')}</p>")
    assert as_typed(fromstring(f"<p>{typeset_equation(result)}</p>")) == as_typed(expected)
