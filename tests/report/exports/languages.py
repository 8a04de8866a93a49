"""Runs exported code in its own language."""

import os
import shutil
import subprocess

import numpy as np
import pytest

PROGRAMS = {"c": "cc", "javascript": "node", "matlab": "octave-cli", "r": "Rscript"}
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wfloat-conversion", "-Werror", "-Wno-unused-parameter"]


def run_code(language, folder, cases):
    """Return the values of each `(file name, text, columns)`, from one run. A file is named after its function."""
    if not shutil.which(PROGRAMS[language]):
        give_up = pytest.fail if os.environ.get("CI") and language != "matlab" else pytest.skip
        give_up(f"{PROGRAMS[language]} is absent")
    lines = []
    for file, text, columns in cases:
        (folder / file).write_text(text, "utf-8")
        name, lists = file.partition(".")[0], [", ".join(map(repr, np.asarray(x, float).tolist())) for x in columns]
        if language == "c":
            arrays = "".join(f"double a{j}[] = {{{numbers}}};" for j, numbers in enumerate(lists))
            cast = "(float)" * (f"float {name}(" in text)
            call = f"{name}({', '.join(f'{cast}a{j}[i]' for j in range(len(lists)))})"
            lines.append(f'{{ {arrays} for (int i = 0; i < {len(columns[0])}; i++) printf("%.17g\\n", {call}); }}')
        elif language == "javascript":
            arrays = ", ".join(f"[{numbers}]" for numbers in lists)
            lines.append(
                f"{text}\n[{lists[0]}].forEach((_, i) => console.log({name}(...[{arrays}].map((a) => a[i]))));"
            )
        elif language == "r":
            call = f"{name}({', '.join(f'c({numbers})' for numbers in lists)})".replace(", ", ",\n")
            lines.append(f'source("{file}", encoding = "UTF-8")\ncat(sprintf("%.17g\\n", {call}))')
        else:
            call = f"{name}({', '.join(f'[{numbers}]' for numbers in lists)})"
            lines.append(f'y = {call}; assert(isreal(y)); fprintf("%.17g\\n", y);')
    driver = "\n".join(lines)
    if language == "c":
        includes = "".join(f'#include "{file}"\n' for file, *_ in cases)
        (folder / "driver.c").write_text(f"#include <stdio.h>\n{includes}int main(void) {{\n{driver}\nreturn 0; }}\n")
        _run(["cc", *STRICT, "driver.c", "-lm", "-o", "driver"], folder)
        command = [str(folder / "driver")]
    else:
        script = folder / f"driver{os.path.splitext(cases[0][0])[1]}"  # noqa: PTH122
        script.write_text(f"options(warn = 2)\n{driver}\n" if language == "r" else f"{driver}\n", "utf-8")
        command = [PROGRAMS[language], script.name]
    values = np.array(_run(command, folder).split(), float)
    return np.split(values, np.cumsum([len(columns[0]) for *_, columns in cases])[:-1])


def _run(command, folder):
    environment = os.environ | {"LC_ALL": "C.UTF-8", "NO_COLOR": "1"}
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, env=environment)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
