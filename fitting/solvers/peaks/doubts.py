"""What is to be said against peaks whose numbers look sound, though they may not be single, real peaks."""

from collections.abc import Iterator, Sequence

import numpy as np

from leastwise.errors import count, join
from leastwise.fitting.covariance import inverse_factor
from leastwise.fitting.curve import Curve
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.losses.robust import NORMAL_MEDIAN
from leastwise.fitting.sample import Sample
from leastwise.fitting.severity import Caution
from leastwise.fitting.solvers.peaks.shapes import Peak

SOUGHT, HELD = 4.5, 2.5
"""The heights, in standard errors, that noise seldom gives a peak whose place is sought, and one that is held."""


def faint_peaks(peaks: Sequence[Peak], curve: Curve, sample: Sample) -> Iterator[str]:
    """Yield a note on the peaks that noise could have given, even if all places and widths were known."""
    params, slopes = curve.params, curve.params_jacobian()
    linear = len(curve.coordinates) - len(curve.nonlinear)
    design = weigh(curve.jacobian(sample.predictors)[:, :linear].T, sample.sigma).T
    if not np.isfinite(design).all():
        return
    noise = np.median(np.abs(weigh(sample.y - curve.evaluate(sample.predictors), sample.sigma))) / NORMAL_MEDIAN
    lengths = np.linalg.norm(slopes[:, :linear] @ inverse_factor(design, True)[0], axis=1)
    errors = dict(zip(params, noise * lengths, strict=True))
    faint = [
        str(peak.number)
        for peak in peaks
        if 0 < abs(params[peak.height]) < errors[peak.height] * (SOUGHT if peak.centre in curve.nonlinear else HELD)
    ]
    if faint:
        subject = "Peak {} hardly stands" if len(faint) == 1 else "Peaks {} hardly stand"
        yield Caution(f"{subject.format(join(faint))} out from the noise, and may not be there at all.")


def crowded_peaks(peaks: Sequence[Peak], curve: Curve) -> Iterator[str]:
    """Yield a note if most peaks are shoulders of others, as when several symmetric ones mimic one with a tail."""
    params = curve.params
    centres, widths = np.array(sorted((params[peak.centre], params[peak.fwhm]) for peak in peaks)).reshape(-1, 2).T
    # Two like Gaussians have one top while they are within 0.85 of their width.
    humps = 1 + int(np.sum(np.diff(centres) > 0.85 * (widths[1:] + widths[:-1]) / 2))
    if len(peaks) >= 2 * humps:
        yield Caution(
            f"These {len(peaks)} peaks merge into {count(humps, 'hump')}, so some may only make up for the shape; "
            "if a hump is one peak, choose another shape, or give the number of peaks. Of the shapes, emg has a tail."
        )
