"""The script of a whole study: every curve by its name, under comments that say where it came from."""

import textwrap
from collections.abc import Iterable, Iterator

from leastwise.data.storage.saving import zipped
from leastwise.errors import printable
from leastwise.report.exports.equations import python_imports
from leastwise.report.exports.facts import listed, sentences, study_facts
from leastwise.report.exports.scripts.answers import answers_code
from leastwise.report.exports.scripts.batch import batch_files
from leastwise.report.exports.scripts.differences import differences_code, differences_files
from leastwise.report.exports.scripts.fit import JOINT, fitting_code, joint_code
from leastwise.report.exports.scripts.points import MOST_INLINE_ROWS, POINTS_FILE, script_points
from leastwise.report.exports.scripts.preparing import Preparation
from leastwise.report.exports.scripts.windows import windows_files
from leastwise.report.report import Report
from leastwise.report.sections.lists import LIST_TITLES, labelled
from leastwise.report.sections.subfit import SubfitReport


def study_script(report: Report) -> tuple[str, bytes]:
    """Return the script, or a zip of it and the points of the curves that have too many to be written into it."""
    files, preparation = _points_files(report), Preparation(report.run)
    text = _text(report, files, preparation)
    tables = preparation.files() | batch_files(report) | windows_files(report) | differences_files(report)
    if not (files or tables):
        return "-fit.py", text.encode()
    results = {name: each.result for each, name in files.items()}
    points = {name: script_points(result) for name, result in results.items()}
    return "-fit.zip", zipped({"fit.py": text, **points, **tables})


def _points_files(report: Report) -> dict[SubfitReport, str]:
    """Return the name of the file for each curve that needs one. Curves through the same rows share a file."""
    long = {
        each: (
            each.subfit.group if each.result.whole is each.result else None,
            each.subfit.fit.window,
            each.result.whole.n,
        )
        for each in report.fitted
        if each.result.whole.n > MOST_INLINE_ROWS
    }
    sets = list(dict.fromkeys(long.values()))
    return {each: f"points-{sets.index(rows) + 1}.csv" if len(sets) > 1 else POINTS_FILE for each, rows in long.items()}


def _text(report: Report, files: dict[SubfitReport, str], preparation: Preparation) -> str:
    assert report.focus
    subfits = report.fitted
    names, joints = _joint_fits(subfits, files)
    codes = [
        fitting_code(each.result, files.get(each, ""), preparation.columns_of(each.subfit), names.get(each, ""))
        for each in subfits
    ]
    codes = [code + answers_code(each) for code, each in zip(codes, subfits, strict=True)]
    comments = [_comment([*said, *_listed_rows(each)]) for each, said in sentences(report).items()]
    tests = differences_code(report)
    parts = [
        '"""Leastwise\'s fits, made again. The comments hold what Leastwise found."""',
        _comment(listed(study_facts(report))),
        python_imports("".join([preparation.code, *joints, *codes, tests])),
        *filter(None, [preparation.code, *joints]),
    ]
    if len(subfits) == 1:
        return "\n\n".join([*parts, *comments, *codes, *filter(None, [tests])])
    for number, (subfit, comment, code) in enumerate(zip(subfits, comments, codes, strict=True), 1):
        body = textwrap.indent(f"print({subfit.label!a})\n{code}return f", "    ").replace("\n\n\n", "\n\n")
        parts.append(f"\n{comment}\ndef fit_{number}():\n{body}")
    entries = "".join(f"    {subfit.label!a}: fit_{number}(),\n" for number, subfit in enumerate(subfits, 1))
    ending = f"\ncurves = {{\n{entries}}}\nf = curves[{report.focus.label!a}]\n"
    return "\n\n".join([*parts, ending, *filter(None, [tests])])


def _joint_fits(
    subfits: Iterable[SubfitReport], files: dict[SubfitReport, str]
) -> tuple[dict[SubfitReport, str], list[str]]:
    """Return the name of the joint fit of each curve that has one, and the code that makes each of those fits once."""
    keys = {
        each: repr((each.result.specification, each.subfit.fit.window))
        for each in subfits
        if each.result.whole is not each.result
    }
    examples = {key: each for each, key in keys.items()}
    names = {key: f"{JOINT}_{number}" for number, key in enumerate(examples, 1)}
    codes = [joint_code(each.result, files.get(each, ""), names[key]) for key, each in examples.items()]
    return {each: names[key] for each, key in keys.items()}, codes


def _listed_rows(each: SubfitReport) -> Iterator[str]:
    for kind, title in LIST_TITLES.items():
        if (found := each.read_off(kind)) and not found.problem:
            for _, row in labelled(each.run, found.table).iterrows():
                yield f"{title}: {'; '.join(listed(row.dropna().to_dict(), ' '))}"


def _comment(lines: Iterable[str]) -> str:
    """Return the lines as a comment. Users' text stays inside it, since every line break becomes a space."""
    wrap = textwrap.TextWrapper(120, "# ", "#     ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(wrap.fill(printable(line)) for line in lines)
