"""The operator's view. Everything that a colour says is also said by a word or a shape."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from larynx_nav.arrays import Array
from larynx_nav.control.status import Decision, Instruction, State
from larynx_nav.frames.optics import Optics
from larynx_nav.geometry import FORWARD, Ray
from larynx_nav.overlay.lettering import BLACK, GREY, LINE_PX, SMALL, WHITE, Colour, paragraph, text
from larynx_nav.target import Target

WIDTH_PX, PICTURE_PX, TOP_PX, BOTTOM_PX = 640, 520, 44, 132
GREEN, AMBER, RED, CYAN = (90, 220, 60), (30, 190, 255), (70, 70, 255), (255, 230, 60)
NOTE_FRESH_S, NOTE_SHOWN_S = 1.5, 60.0
_COLOURS = {Instruction.ADVANCE: GREEN, Instruction.STOP: RED, Instruction.HOLD: WHITE}


@dataclass(frozen=True)
class Scene:
    pixels: Array
    optics: Optics
    decision: Decision
    target: Target = field(default_factory=Target)
    mask: Array | None = None
    banner: str = ""
    stale: bool = False
    travel: dict[str, float] = field(default_factory=dict)  # by joint, -1 to 1; empty: no robot
    notes: tuple[tuple[str, float], ...] = ()  # each analysis's latest result, and its age


def _outlined(canvas: Array, lines: list[Array], colour: Colour, closed: bool = False) -> None:
    """On a dark edge, so that it shows on pale folds and in a dark lumen alike."""
    points = [np.clip(np.rint(line), -1e4, 1e4).astype(np.int32) for line in lines]
    cv2.polylines(canvas, points, closed, BLACK, 4)
    cv2.polylines(canvas, points, closed, colour, 2, cv2.LINE_AA)


def _draw_target(picture: Array, scene: Scene) -> None:
    scale, target = picture.shape[1] / scene.pixels.shape[1], scene.target

    def place(ray: Ray) -> Array:
        return (np.array(scene.optics.pixel(ray)) + 0.5) * scale - 0.5

    if scene.mask is not None:
        contours = cv2.findContours(scene.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        _outlined(picture, [(contour + 0.5) * scale for contour in contours], CYAN, closed=True)
    centre = place(FORWARD)
    ticks = [centre + np.outer((7, 20), way) for way in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    _outlined(picture, ticks, WHITE)
    if target.aim is None:
        return
    aim = place(target.aim)
    if target.centroid:
        _outlined(picture, [aim + 6 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])], CYAN, True)
    else:
        half = math.tan(min(target.size_rad / 2, 1)) * scene.optics.focal_px[0] * scale
        corners = [np.array([(x, 0.6 * y), (x, y), (0.6 * x, y)]) for x in (-1, 1) for y in (-1, 1)]
        _outlined(picture, [aim + half * corner for corner in corners], AMBER)
    distance = float(np.linalg.norm(aim - centre))
    if distance > 45:
        along = (aim - centre) / distance
        tip, across = aim - 14 * along, np.array([-along[1], along[0]])
        head = np.array([tip - 12 * along + 7 * across, tip, tip - 12 * along - 7 * across])
        _outlined(picture, [np.array([centre + 24 * along, tip]), head], WHITE)


def _draw_travel(canvas: Array, travel: dict[str, float]) -> None:
    for row, (name, share) in enumerate(travel.items()):
        y, middle, half = TOP_PX + PICTURE_PX + 20 + 24 * row, WIDTH_PX - 50, 38
        colour = AMBER if abs(share) > 0.9 else GREY
        text(
            canvas, "LIMIT" if abs(share) > 0.9 else name, middle - half - 6, y + 5, 0.45, colour, 1
        )
        cv2.rectangle(canvas, (middle - half, y - 6), (middle + half, y + 6), colour)
        x = middle + round(half * min(max(share, -1), 1))
        cv2.rectangle(canvas, (middle, y - 6), (x, y + 6), colour, cv2.FILLED)


def _draw_notes(canvas: Array, notes: tuple[tuple[str, float], ...]) -> None:
    shown = [(words, age_s) for words, age_s in notes if age_s < NOTE_SHOWN_S]
    for row, (words, age_s) in enumerate(shown):
        top, fresh = TOP_PX + PICTURE_PX - LINE_PX * (len(shown) - row), age_s < NOTE_FRESH_S
        canvas[top : top + LINE_PX] //= 4
        words = words if fresh else f"{age_s:.0f} s ago, {words}"
        text(canvas, words, 14, top + 15, 0.9 * SMALL, WHITE if fresh else GREY)


def draw(scene: Scene) -> Array:
    canvas = np.zeros((TOP_PX + PICTURE_PX + BOTTOM_PX, WIDTH_PX, 3), np.uint8)
    height, width = scene.pixels.shape[:2]
    scale = min(WIDTH_PX / width, PICTURE_PX / height)
    picture = cv2.resize(
        scene.pixels, (max(1, round(width * scale)), max(1, round(height * scale)))
    )
    decision, instruction = scene.decision, scene.decision.instruction
    if scene.stale or scene.target.frozen:
        picture = cv2.convertScaleAbs(picture, alpha=0.33)
        words = "NO LIVE PICTURE" if scene.stale else "PICTURE FROZEN"
        text(picture, words, picture.shape[1] // 2, len(picture) // 2, 1.2, WHITE, 0.5)
        instruction = Instruction.STOP if decision.state is State.FAULT else Instruction.HOLD
    else:
        _draw_target(picture, scene)
    top, left = TOP_PX + (PICTURE_PX - len(picture)) // 2, (WIDTH_PX - picture.shape[1]) // 2
    canvas[top : top + len(picture), left : left + picture.shape[1]] = picture

    if scene.banner:
        cv2.rectangle(canvas, (0, 0), (170, TOP_PX - 6), AMBER, cv2.FILLED)
        text(canvas, scene.banner, 85, 27, 0.7, BLACK, 0.5)
    text(canvas, decision.state.value, WIDTH_PX // 2 + 20, 27, 0.6, WHITE, 0.5)
    if scene.travel:
        pedal, colour = ("pedal DOWN", WHITE) if decision.pedal else ("pedal up", GREY)
        text(canvas, pedal, WIDTH_PX - 10, 27, 0.55, colour, 1)
    words = instruction.value.upper()
    if instruction in (Instruction.ROLL_LEFT, Instruction.ROLL_RIGHT):
        words += f" {abs(math.degrees(decision.roll_rad)):.0f}"
    base = TOP_PX + PICTURE_PX
    text(canvas, words, 14, base + 50, 1.6, _COLOURS.get(instruction, AMBER))
    paragraph(canvas, decision.reason, base + 80, 3)
    _draw_notes(canvas, scene.notes)
    _draw_travel(canvas, scene.travel)
    return canvas
