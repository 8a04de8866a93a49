import json
import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import leastwise as lw
from leastwise.cli import main
from tests.oracles import MUST_SAY, TRAPS, trap_file


@pytest.fixture
def fit(capsys):
    def run(*words):
        main(["fit", *map(str, words), "--json"])
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, words)))
        printed = capsys.readouterr()
        assert (stop.value.code, printed.out, printed.err.count("\n")) == (2, "", 1)
        return printed.err

    return run


def test_json_has_the_documented_keys_and_the_numbers_of_python(fit):
    found = fit("example:gas-turbine")
    assert list(found) == ["n", "model", "params", "stderr", "origin", "metrics", "equation", "notes", "alternatives"]
    assert found["params"] == approx({"c0": 0.07854918, "c1": 1.85932397})
    frame = lw.read_table("example:gas-turbine").frame
    assert found == lw.fit(frame.iloc[:, 0], frame.iloc[:, 1]).to_dict()


@pytest.mark.parametrize(("norm", "line"), [("1", (-0.06, 0.26)), ("2", (0.38, 23 / 110)), ("inf", (0.95, 19 / 70))])
def test_norms(fit, norm, line):
    assert tuple(fit("example:brunton-kutz-outlier", "--norm", norm)["params"].values()) == approx(line)


@pytest.mark.parametrize(("year", "rows", "doubling"), [("-1e4", 261, 1084.68), (1700, 234, 79.31), (1980, 44, 49.99)])
def test_windows_and_derived_values(fit, year, rows, doubling):
    found = fit("example:world-population", "--model=exponential", "--linearize", "--from", year, "--derive=ln(2)/b")
    assert (found["n"], math.log(2) / found["params"]["b"]) == approx((rows, doubling), abs=0.005)
    (estimate,) = found["derived"]["estimates"]
    assert estimate["low"] < estimate["value"] == approx(doubling, abs=0.005)


def test_a_standard_error_that_is_too_small_is_printed_with_its_interval(fit, capsys, tmp_path):
    x, path = np.arange(60), tmp_path / "wandering.csv"
    y = x + np.cumsum(np.random.default_rng(1).normal(size=60))
    np.savetxt(path, np.c_[x, y], delimiter=",", header="x,y", comments="")
    slope = lw.uncertainty(lw.fit(x, y)).params["c1"]
    assert fit(path)["correction"]["params"]["c1"] == approx(vars(slope))
    main(["fit", str(path)])
    printed = capsys.readouterr().out
    assert f"± {slope.stderr:.4g}, interval {slope.low:.7g} to {slope.high:.7g}" in printed
    assert "neighbouring errors are correlated" in printed


@pytest.mark.parametrize(
    ("flags", "method"),
    [(["--profile"], "profile"), (["--interval-method", "classical"], "Student's t")],
)
def test_the_method_of_the_intervals_can_be_chosen(fit, flags, method):
    assert fit("example:gas-turbine", "--model", "power", *flags)["intervals"]["method"] == method


@pytest.mark.parametrize("case", TRAPS.values(), ids=TRAPS)
def test_traps(fit, refusal, case, tmp_path):
    words = [trap_file(case, tmp_path), "--x", 1, "--y", 2, "--model", case["formula"], "--norm", case["norm"][1]]
    words += ["--sigma", "sigma"] * ("sigma" in case)
    expect = case["expect"]
    if "refusal" in expect:
        assert MUST_SAY[case["id"]] in refusal("fit", *words)
        return
    found = fit(*words)
    for part in ("params", "stderr"):
        for name, value in expect.get(part, {}).items():
            assert found[part][name] == approx(value, rel=1e-6, abs=1e-25)
    for name in {"rss", "r2", "chi2"} & set(expect):
        assert found["metrics"][name] == approx(expect[name])
    assert MUST_SAY.get(case["id"], "") in " ".join(found["notes"])


def test_published_nonlinear_fits(fit, reference):
    for case in json.loads((reference / "classic" / "published.json").read_text()):
        if "formula" in case:
            where = case["subset"].replace(" == ", "=").replace('"', "")
            file = reference / "classic" / case["file"]
            found = fit(file, "--x", case["x"][0], "--y", case["y"], "--where", where, "--model", case["formula"])
            assert [found["params"][name] for name in case["parameters"]] == approx(case["published"], rel=3e-4)
            assert [found["stderr"][name] for name in case["parameters"]] == approx(case["published_std"], rel=2e-3)


def test_files_as_people_have_them(fit, reference):
    for case in json.loads((reference / "files" / "expected.json").read_text()):
        columns = [word for axis in "xy" for word in (f"--{axis}", (case[axis]["position"] or 0) + 1)]
        found = fit(
            reference / "files" / case["file"], *(["--where", "Country Name=World"] if "layout" in case else columns)
        )
        assert found["n"] == case["usable_rows"]
        assert found["params"] == approx({"c0": case["intercept"], "c1": case["slope"]})


def test_aliases_and_own_starts(fit):
    sine = "example:aliased-sine", "--model", "a*sin(b*x) + c*x + d"
    found = fit(*sine)
    assert found["params"]["b"] == approx(3)
    assert [other["params"]["b"] for other in found["alternatives"][:2]] == approx([2 * math.pi - 3, 2 * math.pi + 3])
    assert fit(*sine, "--no-search")["metrics"]["rss"] == approx(15.0454, abs=1e-4)
    assert fit(*sine, "--bound", "b=8:10", "--fix", "d=1")["params"]["b"] == approx(2 * math.pi + 3)


def test_auto_ranks_models(fit):
    found = fit("example:noisy-parabola", "--model", "auto")
    assert found["model"] == "poly2"
    assert len({other["model"] for other in found["alternatives"]}) == 5


@pytest.fixture
def plants(tmp_path):
    path = tmp_path / "plants.csv"
    rows = [
        f"{kind},{day},{day**2},{slope * day + day % 2}" for kind, slope in [("a", 2), ("b", 5)] for day in range(8)
    ]
    path.write_text("\n".join(["kind,day,square,height", *rows, "a,9,81,<0.01"]))
    return path


def test_groups_filters_and_several_predictors(fit, plants):
    day = np.arange(8)
    found = fit(plants, "--x", "day", "--y", "height", "--group", "kind")
    assert [(each["group"], each["params"]["c1"]) for each in found["fits"]] == [
        (kind, approx(np.polyfit(day, slope * day + day % 2, 1)[0])) for kind, slope in [("a", 2), ("b", 5)]
    ]
    assert any("row 17" in note and "<0.01" in note for note in found["notes"])
    both = fit(plants, "--x", "day", "--x", 3, "--y", 4, "--where", "kind=B", "--model", "p + q*day + r*square")
    assert list(both["params"].values()) == approx(np.polyfit(day, 5 * day + day % 2, 2)[::-1])


def test_every_question_is_answered_in_text(capsys, plants):
    questions = "--intervals --at 9 --solve 20 --derive c0/c1 --check --compare --backtest --equation latex"
    setup = "--x day --y height --where kind=b --sigma-value 0.5 --model poly1 --model poly2"
    main(["fit", str(plants), *setup.split(), *questions.split()])
    text = capsys.readouterr().out
    day = np.arange(8)
    assert f"y at x = 9: {np.polyval(np.polyfit(day, 5 * day + day % 2, 1), 9):.10g} ±" in text
    for words in ("x at y = 20", "χ² has 6 degrees", "Correlation of c1", "The best AICc", "Backtest", r"5.048\,x"):
        assert words in text


def test_a_saved_study_gives_the_same_fit(fit, plants, tmp_path):
    saved = tmp_path / "kept.leastwise"
    first = fit(plants, "--x", 2, "--y", 4, "--leave-out", 2, "--to", 6, "--quantile", 0.3, "--save-study", saved)
    plants.unlink()
    assert fit(saved) == first
    assert first["n"] == 13


@pytest.mark.parametrize("name", ["level", "x", "time"])
def test_a_lone_column_is_fitted_against_the_row_number(fit, tmp_path, name):
    (tmp_path / "lone.txt").write_text(f"{name}\n3\n5\n7\n9\n")
    assert fit(tmp_path / "lone.txt")["params"] == approx({"c0": 1, "c1": 2})


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--y kind", "“kind” holds text"),
        ("--y weight", "no column 'weight'"),
        ("--from 50", "No points to fit lie in the range of x"),
        ("--model poly9", "distinct x"),
        ("--model exponential --linearize --y day --x square", "rows 1 and 9"),
        ("--model a*x+", "character"),
        ("--norm 0.5", "at least 1"),
        ("--where kind=c", "a, b"),
        ("--where kind", "NAME=VALUE"),
        ("--leave-out 99", "no row 99"),
        ("--colour red", "unrecognized"),
        ("--save-data {}", "the file that was read"),
    ],
)
def test_refusals_are_one_line_that_names_the_cause(refusal, plants, words, cause):
    assert cause in refusal("fit", plants, *words.format(plants).split())


def test_an_ambiguous_file_is_refused_with_the_flag_that_settles_it(fit, refusal, tmp_path):
    path = tmp_path / "days.csv"
    path.write_text("day,level\n01/02/2024,1\n02/02/2024,3\n03/02/2024,5\n")
    assert "--date-order dmy" in refusal("fit", path)
    found = fit(path, "--date-order", "dmy", "--time-unit", "week", "--from", "2024-02-02")
    assert (found["params"]["c1"], found["origin"]) == (approx(14), "2024-02-01")


def test_a_study_is_never_saved_over_a_table(refusal, plants):
    before = plants.read_bytes()
    assert ".leastwise" in refusal("fit", plants, "--save-study", plants)
    assert plants.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--level 20", "from 0.5 to 0.9999"),
        ("--leave-out 0", "no row 0"),
        ("--where kind=a,c", "No row has “c”"),
        ("--fix c0=", "no value for c0"),
        ("--x day --y square --model poly2 --solve 10000", "--extend"),
    ],
)
def test_slips_in_flags_are_named(refusal, plants, words, cause):
    assert cause in refusal("fit", plants, *words.split())


@pytest.mark.parametrize("level", ["0.9", "90", "90%"])
def test_a_level_may_be_a_percentage(fit, plants, level):
    assert fit(plants, "--level", level)["intervals"]["level"] == 0.9


def test_a_curve_is_followed_as_far_as_asked(fit, plants):
    found = fit(plants, "--x", "day", "--y", "square", "--model", "poly2", "--solve", 10000, "--extend", 200)
    assert [estimate["value"] for estimate in found["x_at"]["estimates"]] == approx([100])


def test_a_column_taken_for_a_parameter_is_named(fit, plants):
    found = fit(plants, "--x", "day", "--y", "height", "--model", "a*day + square")
    assert any(note.startswith("square is a parameter here") for note in found["notes"])


def test_options_of_reading_are_flags(fit, tmp_path):
    (path := tmp_path / "codes.csv").write_text("day,y\n20240130,2\n20240131,-5\n20240201,6\n")
    assert fit(path, "--missing", "-5")["params"]["c1"] == approx(2)
    assert fit(path, "--missing", "-5", "--no-numbered-dates")["params"]["c1"] == approx(4 / 71)


def test_a_start_goes_to_the_models_that_have_its_parameter(fit, refusal):
    models = "example:noisy-parabola", "--model", "poly2", "--model", "a*x^2 + b"
    assert [each["model"] for each in fit(*models, "--start", "a=1")["fits"]] == ["poly2", "a*x^2 + b"]
    assert "start for q" in refusal("fit", *models, "--start", "q=1")


def test_a_loss_by_name(fit, refusal):
    assert fit("example:gas-turbine", "--loss", "quantile=0.3") == fit("example:gas-turbine", "--quantile", 0.3)
    assert "one of 1, 2, inf" in refusal("fit", "example:gas-turbine", "--loss", "l1")
    assert "takes no value" in refusal("fit", "example:gas-turbine", "--loss", "2=3")
