"""Our own features: of the vessels at each scale, and of what kind of picture this is."""

import cv2
import numpy as np

from larynx_nav.vessels.enhance import Enhanced

SIGMAS_PX = (2, 4, 8, 16, 32)
PER_SCALE = 5  # strength, lines against blobs, dark against bright, local order, overall order
COUNT = (PER_SCALE + 1) * len(SIGMAS_PX) - 1
SAMPLES_ACROSS = 160
GRAIN_FADING, GRAIN_DARK_SHARE = -0.3, 0.5  # both logarithms


def _log(value: float) -> float:
    return float(np.log(value + 1e-4))


def texture_features(enhanced: Enhanced) -> list[float]:
    """None of them depends on colour, brightness or roll."""
    features = []
    for sigma_px in SIGMAS_PX:
        hessian = enhanced.scales[sigma_px]
        step = max(max(hessian.mean.shape) // SAMPLES_ACROSS, 1)
        mean, straight, diagonal = (np.ascontiguousarray(part[::step, ::step]) for part in hessian)
        valid = cv2.resize(enhanced.valid, mean.shape[::-1], interpolation=cv2.INTER_NEAREST)
        spread = cv2.magnitude(straight, diagonal)
        dark, bright = np.maximum(mean, 0) * valid, np.maximum(-mean, 0) * valid
        # Weighted by darkness, so that the vessels count and not the mucosa between them.
        weight = dark * dark / (float((dark * dark).sum()) + 1e-20)
        turned = cv2.merge([straight * dark, diagonal * dark, spread * dark])
        near = cv2.GaussianBlur(turned, (0, 0), 3 * sigma_px * max(mean.shape) / 1280)
        total = turned.sum((0, 1))
        features += [
            _log(np.sqrt((dark * dark).sum() / (valid.sum() + 1))),
            (weight * np.minimum(spread / (dark + 1e-9), 1)).sum(),
            _log(((dark**3).sum() + 1e-12) / ((bright**3).sum() + 1e-12)),
            (weight * np.hypot(near[..., 0], near[..., 1]) / (near[..., 2] + 1e-20)).sum(),
            np.hypot(total[0], total[1]) / (total[2] + 1e-20),
        ]
    return [*features, *np.diff(features[::PER_SCALE])]


def is_grain(features: list[float]) -> bool:
    """Grain fades at every wider scale, and is as often bright as dark."""
    return max(features[-3:]) < GRAIN_FADING and features[PER_SCALE + 2] < GRAIN_DARK_SHARE


def scene_features(enhanced: Enhanced) -> list[float]:
    """A contact picture is flat and evenly lit: no lumen, no glints, no shadows, one hue."""
    small = cv2.resize(enhanced.colour, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    logs, valid = np.log(small.astype(np.float32) + 8), enhanced.valid[::4, ::4] > 0
    valid |= not valid.any()
    blue, green, red = logs[valid].T
    low, median, high = np.percentile(red + green, (1, 50, 99)) / 2
    # Blood hardly absorbs red light, but a shadow darkens every colour alike.
    detail = (logs - cv2.GaussianBlur(logs, (0, 0), 4))[valid]
    _, green_detail, red_detail = detail.T
    glints = np.percentile(enhanced.flat[::2, ::2], (0.2, 99.8))
    return [
        *(valid.mean(), median - low, high - median, _log(np.std(red - green))),
        *(_log(np.std(blue - green)), _log(red_detail.std()), _log(green_detail.std())),
        (red_detail @ green_detail) / (green_detail @ green_detail + 1e-9),
        *(_log(abs(glints[0])), _log(abs(glints[1])), _log(np.abs(red_detail).max())),
        _log(np.abs(enhanced.scales[1].mean[::4, ::4]).mean()),
    ]
