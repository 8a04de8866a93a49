import math
import pickle
import tracemalloc
from xml.etree import ElementTree

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leastwise as lw
from leastwise.fitting.formula.functions import FUNCTIONS
from leastwise.fitting.formula.mathml import reading
from leastwise.fitting.formula.parse import parse
from leastwise.fitting.formula.spellings import KNOWN
from leastwise.fitting.formula.substitute import substitute
from leastwise.fitting.formula.tokens import FormulaError
from leastwise.fitting.formula.translate import translate


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("y = a x² + 2x", "a*x^2 + 2*x"),
        ("f(x) = a*x**2", "a*x^2"),
        ("=A*EXP(-x/tau)*PI()", "A*exp(-x/tau)*pi"),
        ("A e^(−λ·x)", "A*exp(-λ*x)"),
        ("e*x + 2e^x + 2e3", "e*x + 2*exp(x) + 2000"),
        ("a*log(x) + ln x", "a*ln(x) + ln(x)"),
        ("-x^2^a", "-x^(2^a)"),
        ("x^-a*2", "x^(-a)*2"),
        ("a(x - b)(x + 1)", "a*(x - b)*(x + 1)"),
        ("a|x - |b||", "a*abs(x - abs(b))"),
        ("[a + x]÷{2π}", "(a + x)/(2*pi)"),
        ("sin²(x) + cos^2(a x) + √x + x⁻¹", "sin(x)^2 + cos(a*x)^2 + sqrt(x) + x^(-1)"),
        ("x^2 sin(a*x)", "x^2*sin(a*x)"),
        ("np.exp(-k*x) + pow(x, 2)", "exp(-k*x) + x^2"),
        ("min + (max - min)*max(x, 0, 1)", "min + (max - min)*max(max(x, 0), 1)"),
    ],
)
def test_reads_formulas_as_on_paper(typed, meant):
    assert parse(typed).text == meant


def test_any_other_name_is_a_parameter_in_order_of_appearance():
    formula = parse("lambda*x + gamma - E*I/β + pi + x₀")
    assert formula.parameters == ("lambda", "gamma", "E", "I", "β", "x₀")
    assert pickle.loads(pickle.dumps(formula)) == formula


@pytest.mark.parametrize(
    ("typed", "position", "advice"),
    [
        ("1/2x", 3, r"1/\(2\*x\)"),
        ("a*e^2x", 5, "exponent"),
        ("ax + b", 0, r"a\*x"),
        ("a*t + b", 2, "no variable"),
        ("a*(x + 1", 2, "never closed"),
        ("a*x)", 3, "no opening bracket"),
        ("a*x +", 4, "after it"),
        ("1,5*x", 1, "with a point"),
        ("Asin(x)", 0, r"A\*sin"),
        ("a*sqr(x)", 2, "sqrt"),
        ("zeta(x)", 0, "not a known function"),
        ("sin 2x", 0, "brackets"),
        ("sqrt(x, 10)", 0, "1 argument"),
        ("ln(y) = a*x", 6, "solve"),
        ("y = a*y + x", 6, "both sides"),
        ("a*x + 1e999", 6, "too large"),
        ("a*`z`", 2, "chosen predictors"),
        ("__import__('os')", 11, "no meaning"),
        ("x.real", 1, "no meaning"),
    ],
)
def test_points_at_the_mistake(typed, position, advice):
    with pytest.raises(FormulaError, match=advice) as caught:
        parse(typed)
    assert caught.value.position == position == pickle.loads(pickle.dumps(caught.value)).position
    assert f"character {position + 1} " in str(caught.value)


def test_columns_go_by_name_backticks_or_position():
    columns = ("Air.Flow", "Kanal A", "1/T")
    values = dict(zip(columns, (2.0, 3.0, 5.0), strict=True)) | {"a": 7}
    for text in ("a*Air.Flow + Kanal A*`1/T`", "a*x + x2*x3", "a*x1 + `Kanal A`*x3"):
        formula = parse(text, columns)
        assert (formula.variables, formula.evaluate(values)) == (columns, 29)
        assert parse(formula.text, columns) == formula


def test_a_column_named_like_a_formula_does_not_change_the_formula():
    assert parse("a*ln(x)", ("ln(x)",)).evaluate({"a": 2, "x": math.e}) == 2
    assert parse("x1 - x", ("x2", "x1")).evaluate({"x2": 1, "x1": 5}) == 4


def test_a_later_column_named_x_keeps_its_backticks():
    formula = parse("x - `x`", ("t", "x"))
    assert (formula.text, formula.evaluate({"t": 1, "x": 5})) == ("x - `x`", -4)


def test_expressions_of_parameters_alone():
    assert parse("ln(2)/b", variables=()).gradient({"b": 2}, ["b"]) == pytest.approx([-math.log(2) / 4])


@pytest.mark.parametrize(
    "text",
    [
        "x+" * 3000 + "x",
        "(" * 500 + "x" + ")" * 500,
        "-" * 500 + "x",
        "x^" * 500 + "x",
        "√(" * 500,
        "x<1?x:" * 500,
        "if(" * 500,
        r"\frac{" * 500,
    ],
)
def test_refuses_what_is_too_long_or_deep(text):
    with pytest.raises(FormulaError, match=r"limit|deep"):
        parse(text)


def test_refuses_too_many_parameters():
    with pytest.raises(FormulaError, match="limit of 100"):
        parse("+".join(f"a{j}*x" for j in range(101)))


def test_a_long_formula_keeps_few_arrays():
    formula, x = parse("+".join(f"sin({j}x)" for j in range(350))), np.linspace(0, 1, 10_000)
    formula.evaluate({"x": 0})
    tracemalloc.start()
    formula.evaluate({"x": x})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * x.nbytes
    assert parse("9^9^9^9^9 + x").evaluate({"x": 0}) == math.inf


def test_reads_the_equation_of_a_polynomial_of_degree_30():
    x = np.linspace(-3e-5, 7e-3, 200)
    result = lw.fit(x, np.sin(5e3 * x), "poly30")
    assert parse(result.exact_equation).evaluate({"x": x}) == pytest.approx(result.predict(x), abs=1e-9)


EXACT = {
    **{f"arc{name}": getattr(mpmath, f"a{name}") for name in ("sin", "cos", "tan")},
    **{f"ar{name}": getattr(mpmath, f"a{name}") for name in ("sinh", "cosh", "tanh")},
    **{"abs": abs, "min": min, "max": max, "step": lambda u: 1, "mod": lambda u, v: u % v},
    **{"lgamma": mpmath.loggamma, "normcdf": mpmath.ncdf, "sinc": mpmath.sincpi},
    "log2": lambda u: mpmath.log(u, 2),
    "erfcx": lambda u: mpmath.exp(u**2) * mpmath.erfc(u),
    "emg": lambda u, v: mpmath.exp(-u * mpmath.npdf(v) / mpmath.ncdf(v)) * mpmath.ncdf(u + v) / mpmath.ncdf(v),
    "norminv": lambda u: mpmath.sqrt(2) * mpmath.erfinv(2 * u - 1),
    "voigt": lambda u, v: (mpmath.exp(-((u + 1j * v) ** 2)) * mpmath.erfc(v - 1j * u)).real,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_and_derivatives_agree_with_mpmath(name):
    function, second = EXACT.get(name) or getattr(mpmath, name), FUNCTIONS[name].arguments == 2
    shift = int(name == "arcosh")

    def exact(a, b):
        u = a * 0.6**b + shift
        arguments = (1.5, u) if name.startswith("bessel") else (u, b / 9) if second else (u,)
        return function(*arguments) * (a - b) ** 3 / (a + b) ** a

    typed = "1.5, {}" if name.startswith("bessel") else "{}, b/9" if second else "{}"
    formula = parse(f"{name}({typed.format(f'a*x^b + {shift}')})*(a - b)^3/(a + b)^a")
    values = {"x": 0.6, "a": 0.7, "b": 1.3}
    assert formula.evaluate(values) == pytest.approx(float(exact(0.7, 1.3)), rel=1e-13)
    slopes = [float(mpmath.diff(exact, (0.7, 1.3), order)) for order in [(1, 0), (0, 1)]]
    assert formula.gradient(values, "ab") == pytest.approx(slopes, rel=1e-12)


@pytest.mark.parametrize(
    ("name", "at"),
    [
        *(("erfcx", (u,)) for u in (-3, 29, 31, 1e6)),
        *(("sinc", (u,)) for u in (-2.3, 1e-9, 0)),
        *(("lambertw", (u,)) for u in (-0.36, 0, 1e200)),
        *(("voigt", at) for at in ((25, 3), (-40, 0.01), (3e3, 4e3))),
        ("gamma", (-1.5,)),
    ],
)
def test_derivatives_keep_their_digits_where_terms_would_cancel(name, at):
    names = "ab"[: len(at)]
    with mpmath.workdps(300 if name == "lambertw" else 50):
        function = EXACT.get(name) or getattr(mpmath, name)
        slopes = [float(mpmath.diff(function, at, order)) for order in np.eye(len(at), dtype=int).tolist()]
    found = parse(f"{name}({', '.join(names)})", ()).gradient(dict(zip(names, at, strict=True)), names)
    assert found == pytest.approx(slopes, rel=1e-9, abs=0)


def test_lambert_w_is_undefined_where_it_is_complex():
    assert np.isnan(parse("lambertw(x)").evaluate({"x": -0.37}))


def test_derivatives_have_their_limits_where_a_curve_levels_off():
    hill = parse("b*n + V/(1 + (K/x)^n)").gradient({"x": [0.0], "b": 5, "n": 2, "V": 1, "K": 3}, "nVK")
    assert hill.tolist() == [[5], [0], [0]]
    assert np.isnan(parse("a*ln(x)").gradient({"x": -1, "a": 1}, "a")).all()


def test_numbers_replace_parameters_with_their_signs_merged():
    formula = parse("a*exp(-k*(x - m)) + c + m^2")
    written = substitute(formula, {"a": -2, "k": -3, "m": -4, "c": -5}, {"x": 10})
    assert written.text == "-2*exp(3*(x - 10 + 4)) - 5 + (-4)^2"


PIECES = [
    *"xxxabeEW+-*/^(())|,=.` 12[]{}²⁻√π\\<>?:!%&;$@~_",
    "**",
    "1e5",
    "y=",
    "Air.Flow",
    "x2",
    "pi",
    " if ",
    " else ",
]
PIECES += [
    r"\frac",
    r"\left",
    r"\sqrt",
    r"\sim ",
    r"\log_",
    r"\begin{cases}",
    "lambda ",
    "$A2",
    "b(1)",
    "p[0]",
    "x(:,2)",
]
CALLS = st.sampled_from(sorted(KNOWN)).map("{}(".format)


@settings(max_examples=600)
@given(st.text(max_size=12) | st.lists(st.sampled_from(PIECES) | CALLS, max_size=10).map("".join))
def test_any_text_is_a_formula_or_a_refusal(text):
    columns = ("Air.Flow", "b")
    try:
        formula = parse(text, columns)
    except FormulaError as error:
        position = error.position
    else:
        position = 0
        assert parse(formula.text, columns).text == formula.text
        latex = translate(formula, "latex")
        assert latex.count("{") == latex.count("}")
        ElementTree.fromstring(reading(text, columns).mathml)
    assert 0 <= position <= len(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("a*lnx", "write ln(x)"), ("log(x, b)", "ln(x)/ln(b)")],
)
def test_habits_from_elsewhere_get_advice(text, advice):
    with pytest.raises(lw.InputError) as refusal:
        parse(text)
    assert advice in str(refusal.value)


def test_matlab_operators():
    assert parse("a.*x.^2 + 6./x").evaluate({"a": 2, "x": 3}) == 20


@pytest.mark.parametrize(("text", "meant"), [("Ae^(-x/t) + c", "A*e"), ("a*x^2 + k1x", "k1*x")])
def test_a_product_read_as_one_name_is_pointed_out(text, meant):
    assert f"write {meant} to multiply" in lw.fit([0, 1, 2, 3, 4], [9, 5, 3, 2, 1.6], text).notes[0]


def test_a_column_may_go_without_its_unit_where_there_is_no_other_variable():
    assert parse("V0*exp(-t/tau)", ["t (ms)"]).variables == ("t (ms)",)
    assert parse("t*x", ["t (ms)"]).parameters == ("t",)
