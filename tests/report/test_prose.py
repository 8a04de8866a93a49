from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leastwise.errors import InputError
from leastwise.report.prose import mathml, prose


def tags(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


def test_mathematics_is_set_in_line_and_displayed():
    shown = prose("# Task\n*Find $a*b_1$ and $c*d$* in\n$$\nx\n- \\frac{\\alpha}{2}\n$$\nand `$code$`.")
    assert shown.startswith("<h2>Task</h2>")
    assert [given["display"] for tag, given in tags(shown) if tag == "math"] == ["inline", "inline", "block"]
    assert "<mfrac><mrow><mi>α</mi></mrow><mrow><mn>2</mn></mrow></mfrac>" in shown
    assert "<code>$code$</code>" in shown
    assert [tag for tag, _ in tags(shown)].count("em") == 1


@pytest.mark.parametrize("text", ["$5 and $10", "from $5-$10", "5$ or 10$", "cost ($) and price ($)", "US$5, US$6"])
def test_prices_are_left_alone(text):
    assert prose(text) == f"<p>{text}</p>\n"


@pytest.mark.parametrize(
    ("tex", "cause"),
    [
        (r"\frac{a}{b", "braces"),
        (r"\alpah", r"\\alpah is not a known"),
        (r"\begin{tabular}a\end{tabular}", "tabular is not a known"),
        ("x^", "missing"),
        (r"\frac{a}", "missing"),
        (r"\left( x", "missing"),
        (r"\def\a{\a\a}\a", r"\\def cannot"),
        ("x" * 2001, "at most"),
        ("{" * 900 + "}" * 900, "missing"),
    ],
    ids=range(9),
)
def test_bad_mathematics_says_why_in_its_place(tex, cause):
    with pytest.raises(InputError, match=cause):
        mathml(tex)
    assert "cannot be set" in prose(f"Before ${tex}$ after")


PIECES = [
    *("$", "$$", "{", "}", "\n", " ", "x", "^", "`", "```", "[a]", "![a]", "(javascript:go)", "(//a.example)", '"'),
    *("<b onclick=go>", "&lt;b&gt;", r"$\text{<img src=x>}$", r"$\text{&#60;img src=x&#62;}$", r"$\color{red}x$"),
    *(r"$\href{http://a.example}{x}$", r"$\style{top:0}{x}$", r"$\hspace{-99em}$", r"$\unicode{3c}b$", r"\verb|<b>|"),
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_nothing_that_is_typed_becomes_markup(text):
    for tag, attributes in tags(prose(text)):
        assert tag in ("p", "pre", "code", "span", "br", "a") or tag.startswith("m")
        assert set(attributes) <= {"display", "stretchy", "class", "href", "target", "rel"}
        assert attributes.get("class", "bad-maths") == "bad-maths"
        assert "href" not in attributes or (tag == "a" and attributes["href"].startswith("http://"))


def test_an_image_is_a_link_and_is_not_fetched():
    [_, (tag, attributes)] = tags(prose("![rig](https://a.example/rig.png?a=1&b=2)"))
    assert (tag, attributes["href"]) == ("a", "https://a.example/rig.png?a=1&b=2")


def test_names_of_functions_are_set_apart_and_a_matrix_keeps_its_own_brackets():
    assert mathml(r"a \sin x + \cos(x)").count("<mspace") == 2
    assert "<mo>=</mo><mrow><mo>[</mo><mtable>" in mathml(r"y = \begin{bmatrix} a \\ b \end{bmatrix}")


def test_the_empty_corner_of_a_table_is_no_heading():
    assert [tag for tag, _ in tags(prose("| | a |\n|---|---|\n| b | c |")) if tag in ("th", "td")][:2] == ["td", "th"]


@pytest.mark.parametrize("name", ["aligned", "align*", "split", "eqnarray", "gathered", "gather*", "cases", ""])
def test_lines_stay_lines_in_every_environment(name):
    lines = r"a = b \\ c = d" if "gather" in name else r"a &= b \\ c &= d"
    shown = mathml(rf"\begin{{{name}}}{lines}\end{{{name}}}" if name else lines)
    assert (shown.count("<mtr>"), "&amp;" in shown) == (2, False)


def test_latex_keeps_its_own_brackets_and_an_escaped_bracket_in_a_sentence_is_text():
    shown = prose("Find \\(a_1 * b_1\\) \\[1\\] in\n\\[\nx\n- y\n\\]\nfor \\$5, not \\\\(this).")
    assert [given["display"] for tag, given in tags(shown) if tag == "math"] == ["inline", "block"]
    assert "[1] in" in shown
    assert "$5, not \\(this)." in shown


def test_a_unit_of_one_letter_is_upright_and_a_sign_is_no_subtraction():
    assert '<mi mathvariant="normal">s</mi>' in mathml(r"3\,\mathrm{s}")
    assert "ℝ" in mathml(r"\mathbb R")
    assert mathml(r"a - (-b) = -c").count('<mo form="prefix">−') == 2
