"""The code of a study's curves, in the language that the study has chosen."""

from leastwise.report.exports.code.function import Code, Names, named_code
from leastwise.report.report import Report
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.cache import remember


def curve_code(each: SubfitReport) -> Code:
    study, subfit = each.run.study, each.subfit
    names, asked = Names(study.x, study.y_name, subfit.group or ""), study.view.code
    precision = asked.precision if asked.language == "c" else "double"
    return remember(
        ("code", subfit.key, subfit.pick, names, repr(asked)),
        lambda: named_code(each.result, names, asked.language, precision, asked.name),
    )


def code_file(report: Report) -> tuple[str, bytes]:
    """Return the focused curve's code. Its file is named after the function, as MATLAB requires."""
    assert report.focus
    found = curve_code(report.focus)
    return found.file_name, found.text.encode()
