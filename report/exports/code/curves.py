"""The code of a study's curves, in the language that the study has chosen."""

from leastwise.data.storage.saving import zipped
from leastwise.errors import InputError
from leastwise.report.exports.code.function import LONGEST_NAME, Code, Names, function_name, named_code
from leastwise.report.exports.code.languages import LANGUAGES
from leastwise.report.report import Report
from leastwise.report.sections.subfit import SubfitReport
from leastwise.study.cache import remember


def _names(each: SubfitReport) -> Names:
    return Names(each.run.study.x, each.run.study.y_name, each.subfit.group or "")


def curve_code(each: SubfitReport, name: str = "") -> Code:
    subfit, names, asked = each.subfit, _names(each), each.run.study.view.code
    precision = asked.precision if asked.language == "c" else "double"
    return remember(
        ("code", subfit.key, subfit.pick, names, repr(asked), name),
        lambda: named_code(each.result, names, asked.language, precision, name or asked.name),
    )


def focused_code_file(report: Report) -> tuple[str, bytes]:
    """Return the focused curve's code. Its file is named after the function, as MATLAB requires."""
    assert report.focus
    found = curve_code(report.focus)
    return found.file_name, found.text.encode()


def code_file(report: Report) -> tuple[str, bytes]:
    """Return a function for each curve: in one file, or in a zip if the language needs a file for each."""
    if len(report.fitted) == 1:
        return focused_code_file(report)
    asked, found = report.study.view.code, list[Code]()
    names = [function_name(_names(each), asked.name) for each in report.fitted]
    if len({name.lower() for name in names}) < len(names):  # Some file systems ignore case.
        names = [f"{name[: LONGEST_NAME - 5]}_{position}" for position, name in enumerate(names, 1)]
    for each, name in zip(report.fitted, names, strict=True):
        try:
            found.append(curve_code(each, name))
        except InputError as refusal:
            raise InputError(f"{each.label}: {refusal}") from None
    stem, language = function_name(_names(report.fitted[0])._replace(series=""), asked.name), LANGUAGES[asked.language]
    if not language.one_function_a_file:
        return stem + language.suffix, "\n".join(each.text for each in found).encode()
    return f"{stem}.zip", zipped({code.file_name: code.text for code in found})
