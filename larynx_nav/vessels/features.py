"""The paper's five indicators, and its 24 features of them."""

import cv2
import numpy as np
from scipy.signal import find_peaks

from larynx_nav.arrays import Array
from larynx_nav.vessels.curves import Curves

NAMES = tuple(f"F{number}" for number in range(1, 25))
DIRECTION_BINS = 36
PEAK_PROMINENCE = 0.25  # of an indicator's largest value
BEND_PER_PX = 0.02  # A curvature peak must stand out by this much.
ANGLE_NOISE_RAD, DISTANCE_NOISE_PX = 0.004, 0.1  # per point; a smaller slope has no sign


def gradient_directions(flat: Array, valid: Array) -> Array:
    """HGD: the directions of the gradients that are above average, weighted by their size."""
    smooth = cv2.pyrDown(flat)
    size, direction_rad = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    size *= valid[::2, ::2]
    strong = size > size.mean()
    bins = np.rint(direction_rad[strong] * (DIRECTION_BINS / 2 / np.pi)).astype(int)
    histogram = np.bincount(bins % DIRECTION_BINS, size[strong], DIRECTION_BINS)
    return histogram / (histogram.sum() + 1e-12)


def rotated_row_means(vesselness: Array) -> Array:
    """RIA, over the disc in the middle, so that every rotation sees the same vessels."""
    small = cv2.pyrDown(vesselness)
    side, centre = min(small.shape), ((small.shape[1] - 1) / 2, (len(small) - 1) / 2)
    disc = cv2.circle(np.zeros((side, side), np.float32), (side // 2,) * 2, side // 2, (1,), -1)
    means = []
    for turn_deg in (0, 45, 90, 135):
        turn = cv2.getRotationMatrix2D(centre, turn_deg, 1)
        turn[:, 2] += (side - 1) / 2 - np.array(centre)
        means.append((cv2.warpAffine(small, turn, (side, side)) * disc).mean(1))
    return np.concatenate([*means, *(rows[::-1] for rows in means)]).astype(float)


def _peaks(signal: Array) -> tuple[Array, Array, Array]:
    """Each significant peak's height, width and energy, the last two at half its prominence."""
    places, about = find_peaks(signal, prominence=PEAK_PROMINENCE * signal.max(), width=0)
    energy = np.concatenate([[0], np.cumsum(signal * signal)])
    onsets, offsets = np.ceil(about["left_ips"]).astype(int), about["right_ips"].astype(int)
    return signal[places], about["widths"], energy[offsets + 1] - energy[onsets]


def direction_features(hgd: Array, ria: Array) -> list[float]:
    """F1 to F8."""
    hgd = np.roll(hgd, -hgd.argmin())  # so that no peak lies across the ends
    hgd_energy, ria_energy = float(hgd @ hgd), float(ria @ ria)
    hgd_peaks = _peaks(np.append(hgd, hgd[0]))[2]
    heights, widths, energies = _peaks(ria)
    count = max(len(heights), 1)
    return [
        *(hgd_energy, hgd.min(), np.ptp(hgd), hgd_peaks.sum() / (hgd_energy + 1e-12)),
        *(ria_energy, len(heights), energies.sum() / count / (ria_energy + 1e-12)),
        (heights / widths).sum() / count,
    ]


def _profile_features(curves: Curves, profile: Array, noise: float) -> list[float]:
    """Sign changes of the slope, and the error of a cubic, in each segment."""
    slope = curves.slope(profile)
    sure = np.flatnonzero(np.abs(slope) > noise)
    owner, rising = curves.owner[sure], slope[sure] > 0
    changed = (owner[1:] == owner[:-1]) & (rising[1:] != rising[:-1])
    changes = np.bincount(owner[1:][changed], minlength=len(curves.counts))
    along = 2 * (curves.index - curves.first) / (curves.last - curves.first) - 1
    powers = np.vander(along, 7, increasing=True)
    normal = curves.sums(powers)[:, np.add.outer(range(4), range(4))]
    cubics = np.linalg.solve(normal, curves.sums(powers[:, :4] * profile[:, None])[..., None])
    misfit = profile - (powers[:, :4] * cubics[curves.owner, :, 0]).sum(1)
    errors = np.sqrt(curves.sums(misfit * misfit) / curves.counts)
    counts = (changes.mean(), changes.sum(), changes.max(), np.median(changes))
    return [float(value) for value in (*counts, errors.mean(), np.median(errors))]


def curve_features(curves: Curves, curvature: Array) -> list[float]:
    """F9 to F24. ANG and DIS are taken from each segment's own two ends."""
    start = curves.points[curves.first]
    from_start, span = curves.points - start, curves.points[curves.last] - start
    angles_rad = np.abs(np.angle(from_start * span.conj()))
    # The first few points are too near the start to have a direction from it.
    angles_rad = angles_rad[np.clip(curves.index, curves.first + 4, curves.last)]
    peaks = curvature[find_peaks(curvature, prominence=BEND_PER_PX, wlen=101)[0]]
    return [
        *_profile_features(curves, angles_rad, ANGLE_NOISE_RAD),
        *_profile_features(curves, np.abs(from_start), DISTANCE_NOISE_PX),
        *(float(curvature @ curvature), curvature.var(), len(peaks), len(peaks) * peaks.sum()),
    ]
