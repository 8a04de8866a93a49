"""The end of a script, which tests again whether the series differ."""

from collections.abc import Iterator

from leastwise.fitting.result import Result
from leastwise.report.exports.scripts.fit import joint_code
from leastwise.report.exports.scripts.points import MOST_INLINE_ROWS, script_points
from leastwise.report.report import Report

_POINTS_FILE = "tested-points-{}.csv"
_F = """\
# The extra-sum-of-squares F test of one value for all series against one for each.
statistic = max(together_{number} - apart_{number}, 0) / {fewer} / (squares_{number} / {dof})
tests[{name!a}] = float(statistic), float(scipy.special.fdtrc({fewer}, {dof}, statistic))
"""
_RATIO = """\
# The likelihood ratio of one value for all series against one for each, with no allowance for overdispersion.
statistic = max(together_{number} - apart_{number}, 0)
tests[{name!a}] = float(statistic), float(scipy.special.chdtrc({fewer}, statistic))
"""
_PRINTED = "print('statistic and p:', tests)\n"


def differences_code(report: Report) -> str:
    """Return statements that make both fits of each test, and put its statistic and p in `tests` by what it is of."""
    parts = []
    for number, (name, fewer, together, apart) in enumerate(_tests(report), 1):
        misfit = "deviance(p)" if apart.noise.family else "np.sum(misses(p) ** 2)"
        parts.append(joint_code(together, _POINTS_FILE.format(number), f"together_{number}", misfit))
        parts.append(
            joint_code(apart, _POINTS_FILE.format(number), f"apart_{number}", f"{misfit}, np.sum(misses(p) ** 2)")
        )
        parts.append(f"apart_{number}, squares_{number} = apart_{number}\n")
        test = _RATIO if apart.noise.counted else _F
        parts.append(test.format(number=number, name=name, fewer=fewer, dof=apart.dof))
    return "\n".join(["tests = {}\n", *parts, _PRINTED]) if parts else ""


def differences_files(report: Report) -> dict[str, bytes]:
    """Return the points of each test that has too many for them to be written into the script."""
    numbered = enumerate(_tests(report), 1)
    return {_POINTS_FILE.format(k): script_points(fit) for k, (*_, fit) in numbered if fit.whole.n > MOST_INLINE_ROWS}


def _tests(report: Report) -> Iterator[tuple[str, float, Result, Result]]:
    for each in report.differences:
        if each.difference and each.difference.nested:
            yield each.name or "the whole curve", each.difference.dof[0], *each.difference.nested
