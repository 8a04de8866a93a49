"""The table of each language. A function that one lacks comes from `helpers.py`."""

from typing import NamedTuple

import numpy as np

from leastwise.fitting.formula.conditions import IF
from leastwise.fitting.formula.syntax import Syntax


class Language(NamedTuple):
    """In the templates, `{type}` is the type of a number, and `{name}` is the name of the fitted function."""

    suffix: str
    syntax: Syntax
    comment: str
    function: str
    """It sets `{body}`, whose result is y, in the function `{function}` of `{arguments}`."""
    assign: str
    declare: str
    """The first assignment to a name."""
    loop: str
    """It repeats `{body}` `{count}` times."""
    row: str
    lookup: str
    """It sets the `{rows}` of a table whose first column rises, and finds the last row that begins at or before x."""
    cell: str
    """That row's cell in the column `{0}` counted from 0, which is `{1}` counted from 1."""
    constant: str = ""
    """A number that the caller can read, if the language has such."""
    argument: str = "{0}"
    opening: str = ""
    private: str = ""
    """What keeps a helper to its own file."""
    chooser: str = ""
    """The function that `syntax` calls for a condition, if the language has none that serves arrays."""
    between_rows: str = ","
    helpers_first: bool = False
    one_function_a_file: bool = False


def _calls(names: str, prefix: str = "", suffix: str = "", arguments: str = "{0}") -> dict[str, str]:
    """Return the forms of functions. `ln=log` says that ours is called ln, and the language's log."""
    pairs = (name.partition("=") for name in names.split())
    return {ours: f"{prefix}{theirs or ours}{suffix}({arguments})" for ours, _, theirs in pairs}


_COMMON = (
    "exp expm1 log1p ln=log log10 log2 sqrt sin cos tan arcsin=asin arccos=acos arctan=atan sinh cosh tanh "
    "arsinh=asinh arcosh=acosh artanh=atanh floor"
)
_TWO = "{0}, {1}"
_LIKE_C = {IF: "({0} ? {1} : {2})", "and": "({0} && {1})", "or": "({0} || {1})", "not": "!({0})"}
_ON_ARRAYS = {IF: "{name}_choose({0}, {1}, {2})", "and": "({0} & {1})", "or": "({0} | {1})"}


def _floored(remainder: str) -> str:
    """Return a remainder with the sign of the divisor, from one that has the sign of the dividend."""
    return f"({remainder} + ({remainder}*({{1}}) < 0 ? {{1}} : 0))"


def _c_syntax(single: bool) -> Syntax:
    suffix = "f" * single
    return Syntax(
        _calls(f"{_COMMON} ceil abs=fabs erf erfc gamma=tgamma lgamma", suffix=suffix)
        | _calls("atan2 ^=pow min=fmin max=fmax", suffix=suffix, arguments=_TWO)
        | _LIKE_C
        | {"mod": _floored(f"fmod{suffix}({_TWO})")},
        number=lambda value: f"{np.float32(value)!s}f" if single else repr(float(value)),
    )


C = Language(
    ".c",
    _c_syntax(single=False),
    "//",
    "{type} {function}({arguments})\n{{\n{body}\n    return y;\n}}",
    "{0} = {1};",
    "{type} {0} = {1};",
    "for (long i = 0; i < {count}; i++) {{\n{body}\n}}",
    "{{{0}}}",
    "static const {type} pieces[][{columns}] = {{\n{rows}\n}};\n"
    "int i = {last};\nwhile (i > 0 && x < pieces[i][0]) i--;",
    "pieces[i][{0}]",
    constant="const {type} {0} = {1};",
    argument="{type} {0}",
    opening="#include <math.h>",
    private="static ",
    helpers_first=True,
)
C_FLOAT = C._replace(syntax=_c_syntax(single=True))
JAVASCRIPT = Language(
    ".js",
    Syntax(
        _calls(f"{_COMMON} ceil abs sign", "Math.")
        | _calls("atan2 ^=pow min max", "Math.", arguments=_TWO)
        | _LIKE_C
        | {"mod": _floored("(({0}) % ({1}))")},
        {"==": " === ", "!=": " !== "},
    ),
    "//",
    "function {function}({arguments}) {{\n{body}\n    return y;\n}}",
    "{0} = {1};",
    "let {0} = {1};",
    "for (let i = 0; i < {count}; i++) {{\n{body}\n}}",
    "[{0}]",
    "const pieces = [\n{rows}\n];\nlet i = {last};\nwhile (i > 0 && x < pieces[i][0]) i--;",
    "pieces[i][{0}]",
    constant="const {0} = {1};",
)
MATLAB = Language(
    ".m",
    Syntax(
        _calls(f"{_COMMON} ceil abs sign coth sech erf erfc erfcx gamma")
        | _calls("atan2 min max mod", arguments=_TWO)
        | {f"bessel{kind}": f"real(bessel{kind}({_TWO}))" for kind in "jyik"}
        | _ON_ARRAYS
        | {"not": "~({0})"},
        {"*": ".*", "/": "./", "^": ".^", "!=": " ~= "},
    ),
    "%",
    "function y = {function}({arguments})\n{body}\nend",
    "{0} = {1};",
    "{0} = {1};",
    "for i = 1:{count}\n{body}\nend",
    "{0}",
    "pieces = [\n{rows}\n];\ni = 1 + sum(x(:) >= pieces(2:end, 1).', 2);\n"
    "piece = @(column) reshape(pieces(i, column), size(x));",
    "piece({1})",
    between_rows=";",
    one_function_a_file=True,
    chooser="function y = {name}_choose(test, yes, no)\n    blank = zeros(size(test + yes + no));\n"
    "    test = (test + blank) > 0;\n    yes = yes + blank;\n    y = no + blank;\n    y(test) = yes(test);\nend",
)
R = Language(
    ".R",
    Syntax(
        _calls(f"{_COMMON} ceil=ceiling abs sign gamma lgamma digamma normcdf=pnorm norminv=qnorm")
        | _calls("atan2 min=pmin max=pmax", arguments=_TWO)
        | _calls("bessely=besselY besselk=besselK", arguments="{1}, {0}")
        | {f"bessel{kind.lower()}": f"(bessel{kind}(abs({{1}}), {{0}})*(1 - 2*({{1}} < 0))^({{0}}))" for kind in "JI"}
        | _ON_ARRAYS
        | {"not": "(!({0}))", "mod": "(({0}) %% ({1}))"}
        | {"erf": "(sign({0})*pchisq(2*({0})^2, 1))", "erfc": "(2*pnorm(-sqrt(2)*({0})))"}
    ),
    "#",
    "{function} <- function({arguments}) {{\n{body}\n    y\n}}",
    "{0} <- {1}",
    "{0} <- {1}",
    "for (i in 1:{count}) {{\n{body}\n}}",
    "c({0})",
    "pieces <- rbind(\n{rows}\n)\ni <- 1 + findInterval(x, pieces[-1, 1])",
    "pieces[i, {1}]",
    constant="{0} <- {1}",
    chooser="{name}_choose <- function(test, yes, no) {{\n"
    "    suppressWarnings(ifelse(rep_len(test, length(test + yes + no)), yes, no))\n}}",
)
LANGUAGES = {"c": C, "javascript": JAVASCRIPT, "matlab": MATLAB, "r": R}

KEYWORDS = frozenset(
    "auto break case catch char class classdef const continue debugger default delete do double else elseif end enum "  # noqa: SIM905
    "export extends extern false finally float for function global goto if import in inline instanceof int let long "
    "main new next null otherwise parfor persistent register repeat restrict return short signed sizeof spmd static "
    "struct super switch this throw true try typedef typeof union unsigned var void volatile while with yield await "
    "TRUE FALSE NULL NA NaN Inf".split()
)
"""No function can have one of these names in all the languages."""
C_LIBRARY = frozenset(
    name + suffix
    for name in "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh div erf erfc exit exp exp2 "  # noqa: SIM905
    "expm1 fabs fdim floor fma fmax fmin fmod free frexp gamma hypot ilogb index j0 j1 jn ldexp lgamma llrint llround "
    "log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter pow rand remainder remquo rint round scalbn "
    "signal sin sinh sqrt tan tanh tgamma time trunc y0 y1 yn".split()
    for suffix in ("", "f", "l")
)
"""A C function with one of these names would clash with the library's own, or silently take its place."""
