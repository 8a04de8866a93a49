"""Each documented way to install, from a fresh copy of the repository. They download packages, so only CI runs them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tests.client import Client
from tests.owid_site import Chart, Indicator, Site
from tests.server import Process, free_port

pytestmark = [
    pytest.mark.exhaustive,
    pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages; set CI=true to run it"),
]
ROOT = Path(__file__).parents[2]
MOST_PACKAGES = 100
SUPPORTED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"])
PYTHONS = list(SUPPORTED.filter(f"3.{minor}" for minor in range(30)))
LAPTOPS = [
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
]


def run(command, **options):
    done = subprocess.run(command, shell=isinstance(command, str), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    run(["git", "clone", "-q", ROOT, tmp_path / "clone"])
    return tmp_path / "clone"


@pytest.fixture
def clean(tmp_path):
    """An environment with nothing of the one that the tests run in."""
    dropped = ("VIRTUAL_ENV", "PYTHON", "LEASTWISE_", "UV_RUN", "UV_COMPILE")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    ours = {"LEASTWISE_PORT": str(free_port()), "LEASTWISE_STORE": str(tmp_path / "data"), "LEASTWISE_WORKERS": "1"}
    # Compiling every file of every library takes pip minutes. Python compiles the few that are imported.
    return {**kept, **ours, "BROWSER": "true", "PIP_COMPILE": "0"}


def serves(command, environment, cwd, also=None, owid=True):
    """The page, its assets, the manual, an example, a lesson, an upload and Our World in Data all work."""
    site = Site(herds=Chart("Herds", [Indicator("Sheep", {("World", year): 4 + 5 * year for year in range(3)})]))
    server = Process(command, int(environment["LEASTWISE_PORT"]), cwd=cwd)
    server.environment = {**environment, "LEASTWISE_OWID_URL": site.url, "no_proxy": "127.0.0.1"}
    with site, server:
        visitor = Client(server.port)
        for path in re.findall(r'(?:src|href)="(/[^"]+)"', visitor.request("GET", "/").decode()):
            assert visitor.request("GET", path)
        assert "0.1967" in visitor.edit().panel("results")
        for path in ("first-fit", "samples/tea.csv"):
            assert visitor.request("GET", f"/manual/{path}")
        assert Client(server.port, page="/lessons/norms").edit().shown["lines"]["figure"]
        assert "y = 1 + 2·x" in visitor.upload(b"x,y\n1,3\n2,5\n3,7\n").panel("results")
        reply = visitor.edit(("owid", "herds"))
        assert "4 + 5·" in reply.panel("results") if owid else "owid-catalog" in reply.problem
        if also:
            run(also, env=environment)


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("laptop", LAPTOPS)
def test_the_lock_is_complete_small_and_all_wheels(clean, tmp_path, laptop, python):
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line != "-e ."]
    (tmp_path / "pins.txt").write_text("\n".join(pins))
    target = ["--python-platform", laptop, "--python-version", python, "--only-binary", ":all:"]
    sources = ["pyproject.toml", "--extra=owid", "--extra=s3", tmp_path / "pins.txt"]
    command = ["uv", "pip", "compile", *sources, *target, "--python", sys.executable, "--no-header", "--no-annotate"]
    needed = run(command, cwd=ROOT, env={**clean, "MACOSX_DEPLOYMENT_TARGET": "13.0"}).split()
    assert set(needed) <= {pin.partition(" ")[0] for pin in pins}
    assert any(pin.startswith("owid-catalog==") for pin in needed)
    assert len([*needed, "leastwise"]) <= MOST_PACKAGES


def test_the_readmes_command_and_then_the_same_with_the_developers_tools(clone, clean):
    (runner,) = re.findall(r"^(uv run .*) leastwise\s*(?:#.*)?$", (clone / "README.md").read_text("utf-8"), re.M)
    as_users_have_it = {name: value for name, value in clean.items() if name != "LEASTWISE_WORKERS"}
    serves([*shlex.split(runner), "leastwise"], as_users_have_it, clone)
    listing = "from importlib.metadata import distributions; print(*{package.name for package in distributions()})"
    assert len(run([*shlex.split(runner), "python", "-c", listing], env=clean, cwd=clone).split()) <= MOST_PACKAGES
    serves(shlex.split("uv run --with-requirements requirements.txt leastwise"), clean, clone)


def test_an_install_from_git_and_then_from_a_wheel_runs_from_another_folder(clone, clean, tmp_path):
    run(["uv", "venv", "--python", sys._base_executable, tmp_path / "env"], env=clean)
    run(["uv", "build", "--wheel", "--out-dir", tmp_path], cwd=clone)
    install = ["uv", "pip", "install", "--python", tmp_path / "env", "--exact", "--reinstall-package", "leastwise"]
    command = tmp_path / "env" / "bin" / "leastwise"
    (wheel,) = tmp_path.glob("*.whl")
    for package in (f"git+{clone.as_uri()}", wheel):
        run([*install, package], env=clean, cwd=tmp_path)
        shutil.rmtree(clone, ignore_errors=True)
        serves([command, "--no-browser"], clean, tmp_path, owid=False)
        assert "1.859" in run([command, "fit", "example:gas-turbine"], env=clean, cwd=tmp_path)


def test_the_dockerfiles_commands_and_then_pip_with_python_app(clone, clean, tmp_path):
    """With no Docker engine: the build stage's RUN lines, then CMD and HEALTHCHECK, on this machine's Python."""
    venv = tmp_path / "opt"
    dockerfile = (clone / "Dockerfile").read_text().replace("\\\n", " ").replace("/opt/leastwise", str(venv))
    _, build, final = dockerfile.split("FROM ")
    ignored = [line.removeprefix("**/") for line in (clone / ".dockerignore").read_text().split()]
    context = shutil.copytree(clone, tmp_path / "context", ignore=shutil.ignore_patterns(*ignored))
    for command in re.findall(r"^RUN (.*)", build.replace("--compile -r", "-r"), re.M):
        run(command.replace("python -m", f"{sys._base_executable} -m"), env=clean, cwd=context)
    shutil.rmtree(context)
    assert list(venv.glob("lib/*/site-packages/leastwise/__pycache__/app.*.pyc"))
    assert re.search(r"^USER [1-9]", final, re.M)
    health, start = map(json.loads, re.findall(r"CMD (\[.*\])", final))
    clean["PATH"] = f"{venv / 'bin'}{os.pathsep}{clean['PATH']}"
    serves(start, clean, tmp_path, also=health)

    run("pip uninstall -y leastwise && pip install --no-deps -r requirements.txt", env=clean, cwd=clone)
    serves(["python", "app.py"], clean, clone)


@pytest.mark.beyond_ci
def test_pip_with_all_that_owid_catalog_declares(clone, clean, tmp_path):
    """That is what pip installs without --no-deps."""
    run([sys._base_executable, "-m", "venv", tmp_path / "env"], env=clean)
    clean["PATH"] = f"{tmp_path / 'env' / 'bin'}{os.pathsep}{clean['PATH']}"
    run('pip install -r requirements.txt && pip install ".[owid]" && pip check', env=clean, cwd=clone)
    serves(["leastwise"], clean, tmp_path)
