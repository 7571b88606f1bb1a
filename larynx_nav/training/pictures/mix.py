"""An endless, seeded stream of training batches."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.datasets.frame import GLOTTIS, LabelledFrame
from larynx_nav.datasets.loading import DataSet, read_pixels
from larynx_nav.sim.canvas import Canvas, coloured
from larynx_nav.sim.picture import Picture
from larynx_nav.sim.spoil import roughen, through_a_scope
from larynx_nav.training.pictures import drawn, photographed
from larynx_nav.training.pictures.library import Library, blend

SYNTHETIC_SHARES = {
    "larynx": 30,
    "opened": 13,
    "moulded": 6,
    "decoy": 8,
    "punched": 6,
    "simulated": 6,
    "outside": 2,
}
EMPTY_SET_WEIGHT = 2.0  # Real lumens that are not the glottis are the scarcest lesson.
SHUT_REPEATS = 3
SLIVER_PX = 12
GENTLE_SHARE = 0.3
DISTANT_SHARE = 0.4  # of the large drawn openings
SMALLEST_BOX_PX = 6
SMALLEST_EXTENT_PX = 8


class Batch(NamedTuple):
    pictures: Array  # batch, height, width, BGR bytes
    masks: Array  # batch, class, height, width
    boxes_px: Array  # batch, class, (x0, y0, x1, y1); zeros where the class is absent
    known: Array  # batch, class; false where the picture's source does not label the class


def box_round(extent: Array) -> Array:
    covered = (extent > 0.3).astype(np.uint8)
    if cv2.countNonZero(covered) < SMALLEST_EXTENT_PX:
        return np.zeros(4, np.float32)
    x, y, width, height = cv2.boundingRect(covered)
    centre = np.array([x + width / 2, y + height / 2], np.float32)
    half = np.maximum([width, height], SMALLEST_BOX_PX).astype(np.float32) / 2
    return np.concatenate([centre - half, centre + half])


def _mirror_order(classes: tuple[str, ...]) -> list[int]:
    """In a mirror, a left fold or nostril is a right one."""
    other = {"left": "right", "right": "left"}
    mirrored = [" ".join(other.get(w, w) for w in c.replace("_", " ").split()) for c in classes]
    plain = [name.replace("_", " ") for name in classes]
    return [plain.index(name) if name in plain else own for own, name in enumerate(mirrored)]


class Mix:
    """Batch n is the same whenever it is asked for, so a resumed run sees the same pictures."""

    def __init__(
        self,
        sets: Sequence[DataSet],
        classes: tuple[str, ...],
        size_px: int,
        batch_size: int,
        synthetic_share: float,
        seed: int = 0,
    ) -> None:
        self._classes, self._size_px, self._batch_size = classes, size_px, batch_size
        self._sets, self._seed, self._synthetic_share = sets, seed, synthetic_share
        self._library = Library(sets, size_px)
        self.fingerprint = self._library.fingerprint
        self._empty = [all(frame.is_empty for frame in data.frames) for data in sets]
        self._groups = [_by_group(data.frames) for data in sets]

    def __getitem__(self, index: int) -> Batch:
        rng = np.random.default_rng([self._seed, index])
        canvas = Canvas(rng, self._size_px, self._library.tissue)
        makers = blend(canvas, self._makers(), self._batch_size)
        samples = [self._labelled(canvas, *make(canvas)) for make in makers]
        return Batch(*(np.stack(part) for part in zip(*samples, strict=True)))

    def pictures(self, count: int) -> Array:
        batches = range(math.ceil(count / self._batch_size))
        return np.concatenate([self[number].pictures for number in batches])[:count]

    def _makers(self) -> list[tuple[Callable[[Canvas], tuple[Picture, Array]], float]]:
        weights = [
            math.sqrt(len(data.frames)) * (EMPTY_SET_WEIGHT if empty else 1)
            for data, empty in zip(self._sets, self._empty, strict=True)
        ]
        makers: list[tuple[Callable[[Canvas], tuple[Picture, Array]], float]] = [
            (partial(self._real, number), (1 - self._synthetic_share) * weight / sum(weights))
            for number, weight in enumerate(weights)
        ]
        synthetic = {
            "larynx": drawn.larynx,
            "opened": self._opened if self._library.slits else drawn.larynx,
            "moulded": drawn.moulded,
            "decoy": drawn.decoy,
            "punched": drawn.punched,
            "simulated": drawn.simulated,
            "outside": drawn.outside,
        }
        for name, share in SYNTHETIC_SHARES.items():
            weight = self._synthetic_share * share / sum(SYNTHETIC_SHARES.values())
            makers.append((partial(self._synthetic, synthetic[name]), weight))
        return makers

    def _real(self, number: int, canvas: Canvas) -> tuple[Picture, Array]:
        # By group first, so that a long video does not outweigh other patients.
        groups = self._groups[number]
        weights = np.sqrt([len(group) for group in groups])
        group = groups[canvas.rng.choice(len(groups), p=weights / weights.sum())]
        frame = group[canvas.rng.integers(len(group))]
        picture = photographed.posed(canvas, frame, read_pixels(frame), self._classes)
        if frame.is_empty and canvas.chance(0.25):
            picture.pixels = canvas.recoloured(picture.pixels)
        if frame.is_empty and canvas.chance(0.25):
            # Nearly every grey frame shows a larynx, and narrow-band light is all but grey.
            tint = 1 - canvas.between(0, 0.25) * np.array([canvas.between(0.5, 1.5), 0, 1])
            picture.pixels = coloured(picture.pixels[..., 1], tint) * canvas.between(1, 1.5)
        if frame.is_empty and canvas.chance(0.3):
            roughen(canvas, picture)
        known = np.isin(self._classes, self._sets[number].classes)
        return through_a_scope(canvas, picture, gently=canvas.chance(GENTLE_SHARE)), known

    def _opened(self, canvas: Canvas) -> Picture:
        frame = self._library.slit(canvas)
        return photographed.opened(canvas, frame, read_pixels(frame))

    def _synthetic(
        self, make: Callable[[Canvas], Picture], canvas: Canvas
    ) -> tuple[Picture, Array]:
        picture, known = make(canvas), np.isin(self._classes, GLOTTIS)
        if canvas.tissue and canvas.chance(0.3):
            picture.pixels = canvas.recoloured(picture.pixels)
        if canvas.chance(0.6):
            roughen(canvas, picture)
        if picture.masks.mean() > 0.02 and canvas.chance(DISTANT_SHARE):
            picture = photographed.distant(canvas, picture)
        # As often as real frames are, so that heavy spoiling does not give a drawing away.
        picture = through_a_scope(canvas, picture, gently=canvas.chance(GENTLE_SHARE))
        only = known[:, None, None]
        return Picture(picture.pixels, picture.masks * only, picture.extents * only), known

    def _labelled(self, canvas: Canvas, picture: Picture, known: Array) -> tuple[Array, ...]:
        pixels, masks, extents = picture.pixels, picture.masks, picture.extents
        if canvas.chance(0.5):
            order = _mirror_order(self._classes)
            pixels, known = cv2.flip(pixels, 1), known[order]
            masks, extents = masks[order, :, ::-1], extents[order, :, ::-1]
        boxes_px = np.stack([box_round(extent) for extent in extents])
        # A sliver at the edge could be anything; rewarding a guess there would teach false locks.
        low, high = boxes_px[:, :2], boxes_px[:, 2:]
        cut = ((low <= 0) | (high >= self._size_px)) & (high > low) & (high - low < SLIVER_PX)
        return pixels, masks, boxes_px, known & ~cut.any(1)


def _by_group(frames: Sequence[LabelledFrame]) -> list[list[LabelledFrame]]:
    groups: dict[str | None, list[LabelledFrame]] = {}
    for frame in frames:
        if frame.shut_somewhere:  # It has no box to learn, and must not be learnt as a refusal.
            continue
        shut = not (frame.shapes or frame.is_empty)
        groups.setdefault(frame.group, []).extend([frame] * (SHUT_REPEATS if shut else 1))
    return list(groups.values())
