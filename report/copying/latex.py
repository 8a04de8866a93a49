"""Text and tables as LaTeX. Users' text is escaped, so it is printed and never run."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from leastwise.report.copying.cells import Cell, ShownTable

_ROWS_ON_A_PAGE, _LETTERS_ON_A_LINE, _LONGEST_UNBROKEN, _LONGEST_HEADING = 38, 70, 40, 22
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "₀₁₂₃₄₅₆₇₈₉₊₋"
_LEVELLED = str.maketrans(_RAISED + _LOWERED, "0123456789+-" * 2)
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon"
_GREEK += " varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "pm times cdot cdot infty leq geq neq approx surd mu Delta partial rightarrow sim phi epsilon ell"
_COMMANDS = zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ" + "±×·⋅∞≤≥≠≈√µ∆∂→∼ϕϵℓ", f"{_GREEK} {_SIGNS}".split(), strict=True)
_ESCAPES = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"${letter}$" for letter in "<>|"}
    # After the end of a row, LaTeX would take these for an option of that.
    | {letter: f"{{{letter}}}" for letter in "[]*"}
    | {letter: f"$\\{command}$" for letter, command in _COMMANDS}
    | dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX", strict=True))
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}", '"': "''"}
    | {"−": "$-$", "′": "$'$", "°": r"$^\circ$", "℃": r"$^\circ$C", "℉": r"$^\circ$F"}
    | dict.fromkeys("\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}", r"\,")
)


def escaped(text: str) -> str:
    """Return LaTeX that prints a line of text. Scripts other than Latin and Greek are left to XeLaTeX."""
    text = unicodedata.normalize("NFC", " ".join(re.split(r"[ \t\r\n]+", text))).translate(_ESCAPES)
    for mark, letters in [("^", _RAISED), ("_", _LOWERED)]:
        text = re.sub(f"[{letters}]+", lambda run, mark=mark: f"${mark}{{{run[0].translate(_LEVELLED)}}}$", text)  # type: ignore[misc]
    return re.sub(r"-(?=-)", "-{}", text)


def for_latex(table: ShownTable) -> str:
    """Return a booktabs table. A long one runs over pages, and a wide one is scaled to the line."""
    table = replace(table, head=[[_wrapped(cell) for cell in row] for row in table.head])
    head, body = ([f"{line} \\\\" for row in rows for line in _lines(row)] for rows in (table.head, table.body))
    columns = [[row[at] for row in table.rows if row[at].span == 1] for at in range(table.width)]
    widths = [max((len(line) for cell in cells for line in cell.lines), default=0) for cells in columns]
    kinds = "".join(
        "r" if any(cell.is_number for cell in cells) else "p{6cm}" if width > _LONGEST_UNBROKEN else "l"
        for cells, width in zip(columns, widths, strict=True)
    )
    top, caption = [r"\toprule", *head, *[r"\midrule"] * bool(head)], rf"\caption{{{escaped(table.name)}}}"
    is_wide = sum(min(width, _LONGEST_UNBROKEN) + 2 for width in widths) > _LETTERS_ON_A_LINE
    if len(body) > _ROWS_ON_A_PAGE:
        lines = [rf"\begin{{longtable}}{{{kinds}}}", f"{caption} \\\\", *top, r"\endfirsthead", *top, r"\endhead"]
        lines += [*body, r"\bottomrule", r"\end{longtable}"]
        return _needing("booktabs,longtable", [r"{\scriptsize", *lines, "}"] if is_wide else lines)
    lines = [rf"\begin{{tabular}}{{{kinds}}}", *top, *body, r"\bottomrule", r"\end{tabular}"]
    if is_wide:
        lines = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *lines[:-1], lines[-1] + "}"]
    lines = [r"\begin{table}[htbp]", r"\centering\setlength{\belowcaptionskip}{6pt}", caption, *lines, r"\end{table}"]
    return _needing("booktabs" + ",graphicx" * is_wide, lines)


def _wrapped(heading: Cell) -> Cell:
    return replace(heading, pieces=textwrap.wrap(heading.text, _LONGEST_HEADING, break_long_words=False))


def _needing(packages: str, lines: Sequence[str]) -> str:
    return "\n".join([rf"% Needs \usepackage{{{packages}}}", *lines, ""])


def _lines(row: Sequence[Cell]) -> Iterator[str]:
    """Yield the lines of a row. What stands under a cell's text goes into a line of its own."""
    cells = [(cell, cell.lines) for cell in row if cell.span]
    for at in range(max((len(lines) for _, lines in cells), default=0)):
        texts = [escaped(lines[at]) if at < len(lines) else "" for _, lines in cells]
        yield " & ".join(
            rf"\multicolumn{{{cell.span}}}{{l}}{{{text}}}" if cell.span > 1 else text
            for (cell, _), text in zip(cells, texts, strict=True)
        )
