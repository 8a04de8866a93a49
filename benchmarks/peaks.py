"""The model `peaks`: how often it finds the lowest minimum and the right number, its speed, and its intervals.

The spectra are drawn by scipy's own shapes, in their usual parameters, so that nothing here rests on ours.
"""

import sys
import time
import warnings
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import lmfit
import numpy as np
from scipy.optimize import least_squares, minimize_scalar
from scipy.special import log_ndtr, voigt_profile

import leastwise as lw
from benchmarks.measure import duration, print_table, verdict

SEED = 2043
"""Lower seeds were used in tuning."""


def pseudo_voigt(u, half, share):
    gaussian = voigt_profile(u, half / np.sqrt(np.log(4)), 0)
    return (1 - share) * gaussian + share * voigt_profile(u, 0, half)


def emg(u, sigma, tau):
    return np.exp((sigma / tau) ** 2 / 2 - u / tau + log_ndtr(u / sigma - sigma / tau)) / tau


class Kind(NamedTuple):
    density: object
    draw: object
    """Its parameters for about a given half width."""
    peer: type


KINDS = {
    "gaussian": Kind(lambda u, s: voigt_profile(u, s, 0), lambda w, r: [0.85 * w], lmfit.models.GaussianModel),
    "lorentzian": Kind(lambda u, g: voigt_profile(u, 0, g), lambda w, r: [w], lmfit.models.LorentzianModel),
    "voigt": Kind(voigt_profile, lambda w, r: [0.65 * w, r.uniform(0.2, 0.7) * w], lmfit.models.VoigtModel),
    "pseudo-voigt": Kind(pseudo_voigt, lambda w, r: [w, r.uniform(0.2, 0.8)], lmfit.models.PseudoVoigtModel),
    "emg": Kind(emg, lambda w, r: [0.65 * w, r.uniform(0.4, 1.2) * w], lmfit.models.ExponentialGaussianModel),
}


class Spectrum(NamedTuple):
    shape: str
    x: np.ndarray
    y: np.ndarray
    truth: np.ndarray
    """A row for each peak: its area, its place, and its shape's parameters."""

    @property
    def model(self) -> str:
        return f"peaks({len(self.truth)}, {self.shape}, baseline=1)"

    def peaks(self, table):
        return sum(area * KINDS[self.shape].density(self.x - place, *rest) for area, place, *rest in table)

    def polished(self) -> float:
        """The sum of squares that scipy reaches from the truth, with no negative areas or widths."""
        line, shape = np.linalg.qr(np.vander(self.x - self.x.mean(), 2))[0], self.truth.shape

        def unexplained(curve):
            return curve - line @ (line.T @ curve)

        def slopes(values):
            # Each parameter moves one peak only, so its differences need not compute the others.
            table, columns = values.reshape(shape), []
            for row, curve in ((row, self.peaks([row])) for row in table):
                columns += [(curve - self.peaks([row + step])) / step.sum() for step in np.diag(1e-7 * row + 1e-9)]
            return unexplained(np.transpose(columns))

        low, high = np.zeros(shape), np.full(shape, np.inf)
        low[:, 3:], high[:, 3:] = 1e-3, 1 if self.shape == "pseudo-voigt" else np.inf
        return (
            2
            * least_squares(
                lambda values: unexplained(self.y - self.peaks(values.reshape(shape))),
                self.truth.ravel(),
                slopes,
                bounds=(low.ravel(), high.ravel()),
                x_scale="jac",
                max_nfev=100,
            ).cost
        )


def make_spectrum(shape: str, seed, apart: bool = False, most: int = 12) -> Spectrum:
    """3 to 12 peaks on a slope, in 200 to 1,000 rows, with noise of 0.1% to 5% of the range of y.

    Each lies at random in the middle 60% of its share of x, and its full width is 0.4 to 1 of that share. So
    neighbours may be 0.4 widths apart. If they are to be `apart`, it is 0.9 widths, and the noise is up to 2%.
    """
    random = np.random.default_rng(seed)
    count, rows = random.integers(3, most + 1), random.integers(200, 1001)
    x, room, table = np.linspace(1000, 2000, rows), 800 / count, []
    for k in range(count):
        rest = KINDS[shape].draw(random.uniform(0.2, 0.33 if apart else 0.5) * room, random)
        top = KINDS[shape].density(np.linspace(-room, room, 101), *rest).max()
        place = 1100 + (k + random.uniform(*((0.3, 0.7) if apart else (0.2, 0.8)))) * room
        table.append([random.uniform(1, 5) / top, place, *rest])
    case = Spectrum(shape, x, random.uniform(0, 2) + random.uniform(-1, 1) * x / 1e3, np.array(table))
    clean = case.y + case.peaks(table)
    noise = np.ptp(clean) * 10 ** random.uniform(-3, -1.7 if apart else -1.3)
    return case._replace(y=clean + random.normal(0, noise, rows))


def peer_fit(case: Spectrum, random):
    """Return lmfit's fit, ready to run, with places within a tenth of a half width and the rest within 10%."""
    model, starts = lmfit.models.LinearModel(), {"slope": 0, "intercept": case.y.min()}
    for k, (area, place, *rest) in enumerate(case.truth * random.uniform(0.9, 1.1, case.truth.shape)):
        model += KINDS[case.shape].peer(prefix=f"p{k}_")
        place = case.truth[k, 1] + random.uniform(-0.1, 0.1) * rest[0]
        own = {"amplitude": area, "center": place, "sigma": rest[0]}
        for last in rest[1:]:
            own["fraction" if case.shape == "pseudo-voigt" else "gamma"] = 1 / last if case.shape == "emg" else last
        starts |= {f"p{k}_{name}": value for name, value in own.items()}
    params = model.make_params()
    for name, start in starts.items():
        params[name].set(value=start, vary=True)
    # It is stopped after 20 steps, even if it has not converged.
    return partial(model.fit, case.y, params, x=case.x, max_nfev=20 * (len(starts) + 1))


def timed(job):
    start = time.process_time()
    return job(), time.process_time() - start


def search_rows(problems: int, seed: int):
    for shape in KINDS:
        cases = [make_spectrum(shape, [seed, j]) for j in range(problems)]
        solved = sum(lw.fit(c.x, c.y, c.model).metrics["rss"] <= c.polished() * (1 + 1e-6) for c in cases)
        yield shape, f"{solved} of {problems}", verdict(solved >= 0.99 * problems)


def speed_rows(problems: int, seed: int):
    for shape in KINDS:
        times = []
        for j in range(problems):
            case = make_spectrum(shape, [seed, j])
            fit = partial(lw.fit, case.x, case.y, case.model)
            # The first fit of a model compiles its formula. lmfit's model is built outside its time too.
            last = fit().params
            drag = partial(fit, fixed={"centre2": last["centre2"] + last["fwhm2"] / 20}, follow=last)
            drag()
            jobs = lambda fit=fit: fit().stderr, peer_fit(case, np.random.default_rng(j)), drag
            # Where lmfit's tailing peak overflows it gives up. That spectrum is then left out for both.
            with suppress(ValueError):
                times.append([timed(job)[1] for job in jobs])
        ours, peer, drags = np.transpose(times)
        ratios = np.median(peer / ours), peer.sum() / ours.sum()
        own, other, step = (duration(np.median(each)) for each in (ours, peer, drags))
        yield shape, len(times), own, other, *(f"{ratio:.1f}×" for ratio in ratios), verdict(min(ratios) >= 2), step


def count_rows(problems: int, seed: int):
    for shape in KINDS:
        right, none, times = 0, 0, []
        for j in range(problems):
            case, model = make_spectrum(shape, [seed, j], apart=True), f"peaks(auto, {shape}, baseline=1)"
            result, spent = timed(partial(lw.fit, case.x, case.y, model))
            right, times = right + (result.model == case.model), [*times, spent]
            none += "centre1" not in lw.fit(case.x, case.y - case.peaks(case.truth), model).params
        met = verdict(min(right, none) >= 0.95 * problems)
        yield shape, f"{right} of {problems}", f"{none} of {problems}", duration(np.median(times)), met


def coverage_rows(problems: int, seed: int):
    for shape, kind in KINDS.items():
        centres, areas = [], []
        for j in range(problems):
            case = make_spectrum(shape, [seed, j], apart=True, most=5)
            found = lw.uncertainty(lw.fit(case.x, case.y, case.model))
            for k, (area, place, *rest) in enumerate(case.truth, 1):
                top = minimize_scalar(lambda u, rest=rest, kind=kind: -kind.density(u, *rest), (0, rest[0])).x
                centres.append(covers(found.params[f"centre{k}"], place + top))
                areas.append(covers(found.derived(f"area{k}"), area))
        shares = np.mean(centres), np.mean(areas)
        yield shape, len(areas), *(f"{100 * share:.1f}" for share in shares), verdict(min(shares) >= 0.92)


def covers(estimate, truth: float) -> bool:
    low, high = estimate.low, estimate.high
    return estimate.has_interval and (low is None or low <= truth) and (high is None or truth <= high)


TABLES = {
    "search": (
        search_rows,
        100,
        "Overlapping peaks, with no starts",
        ["As low as a polish from the truth", "Goal: 99%"],
    ),
    "speed": (
        speed_rows,
        10,
        "Peaks with no starts, against lmfit with good ones",
        ["Spectra", "Median", "lmfit", "Median ratio", "Ratio of totals", "Goal: 2×", "A step of a drag"],
    ),
    "count": (count_rows, 20, "The number of peaks", ["Right", "None in noise", "Median", "Goal: 95%"]),
    "coverage": (coverage_rows, 100, "95% intervals of peaks", ["Peaks", "Centres", "Areas", "Goal: 92%"]),
}


def main() -> None:
    """Print all tables, or those that are named."""
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or TABLES:
        rows, problems, title, header = TABLES[name]
        print_table(title, ["Shape", *header], rows(problems, SEED))


if __name__ == "__main__":
    main()
