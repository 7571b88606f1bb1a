"""The offline commands, as processes, on files made from the given pictures."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
from rosbags.typesys import Stores, get_typestore

from larynx_nav.arrays import Array
from larynx_nav.benchmarks.figures import SIZES_PX, Rows, in_turn
from larynx_nav.frames.bags import IMAGE_TYPES
from larynx_nav.frames.quality import shrink
from larynx_nav.frames.recorded import recordings_in
from larynx_nav.frames.video import writing_video
from larynx_nav.glottis.detector import GlottisDetector
from larynx_nav.recording.writer import BagWriter

COMMAND = (sys.executable, "-u", "-m", "larynx_nav")
HELD_FRAMES = 15  # Each picture stays long enough for the tracker to follow it.
MOST_BAG_BYTES = 1 << 30


def _write_bag(path: Path, frames: Sequence[Array]) -> None:
    store, kind = get_typestore(Stores.ROS2_HUMBLE), IMAGE_TYPES[0]
    header = store.types["std_msgs/msg/Header"](
        store.types["builtin_interfaces/msg/Time"](0, 0), ""
    )
    bag = BagWriter(path, {"/image_raw": kind})
    for number, frame in enumerate(frames, 1):
        height, width = frame.shape[:2]
        image = store.types[kind](header, height, width, "bgr8", 0, 3 * width, frame.ravel())
        bag.write([("/image_raw", number * 10**9 // 30, bytes(store.serialize_cdr(image, kind)))])
    bag.close()


def _write(path: Path, frames: Sequence[Array]) -> Path:
    if path.name == "bag":
        _write_bag(path, frames)
    elif path.name == "folder":
        path.mkdir()
        for number, frame in enumerate(frames):
            cv2.imwrite(str(path / f"{number}.jpg"), frame)
    else:
        with writing_video(path) as video:
            for frame in frames:
                video.write(frame)
    return path


def _rate_hz(items: Iterable[object]) -> tuple[float, float]:
    """Once the first has come, and how long that took."""
    start_s, times_s = time.perf_counter(), [time.perf_counter() for _ in items]
    return (len(times_s) - 1) / (times_s[-1] - times_s[0]), times_s[0] - start_s


def _run(*arguments: object) -> dict[str, float]:
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        rate_hz, first_s = _rate_hz(process.stdout or ())
    return {"first_frame_s": first_s, "frames_per_s": rate_hz}


def time_commands(
    detector: GlottisDetector, options: Sequence[str], pictures: Sequence[Array], count: int
) -> Rows:
    rows: Rows = {}
    small = shrink(pictures[0], (detector.info.input_px,) * 2)[None]
    for name, size_px in itertools.product(("video.mp4", "folder", "bag"), SIZES_PX):
        sized = [cv2.resize(picture, size_px) for picture in pictures]
        frames = [sized[number // HELD_FRAMES % len(sized)] for number in range(count)]
        frames = frames[: MOST_BAG_BYTES // frames[0].nbytes] if name == "bag" else frames
        with tempfile.TemporaryDirectory() as folder:
            path, title = _write(Path(folder, name), frames), "{}, {}x{}".format(name, *size_px)
            decoding_hz = _rate_hz(f for each in recordings_in(path) for f in each.frames())[0]
            network_hz = _rate_hz(detector.network.run(small) for _ in frames)[0]
            rows[f"detect {title}"] = row = _run("detect", path, *options)
            row |= {"decoding_per_s": decoding_hz, "network_per_s": network_hz}
            row["share_of_the_slower"] = row["frames_per_s"] / min(decoding_hz, network_hz)
            if name == "video.mp4":
                path = _write(Path(folder, "short.mp4"), frames[: max(count // 5, 5)])
                rows[f"aga {title}"] = _run("aga", path, "--out", folder)
                rows[f"vessels {title}"] = _run("vessels", path)
    asking = in_turn({"": lambda _: subprocess.check_output([*COMMAND, "--help"])}, 5, 1)
    return {**rows, "--help": {"first_frame_s": asking[""]["median_ms"] / 1000}}
