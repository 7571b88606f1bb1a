import csv
import math
import tracemalloc
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from larynx_nav.frames.bags import read_bag
from larynx_nav.geometry import turned_towards
from larynx_nav.recording.trials import read_trials
from larynx_nav.recording.writer import BagWriter
from larynx_nav.target import Sight, Target
from larynx_nav.wire import pack_target

STORE = get_typestore(Stores.ROS2_HUMBLE)
TYPES = {
    "/a/camera/image": "sensor_msgs/msg/Image",
    "/a/glottis/target": "sensor_msgs/msg/PointCloud2",
    "/a/controller/state": "diagnostic_msgs/msg/DiagnosticArray",
    "/a/actuator/state": "diagnostic_msgs/msg/DiagnosticArray",
}
NASTY = '=HYPERLINK("x")<img src=x onerror=alert(1)>'


def write_trials(path, count=1, side_px=32):
    """Each trial, at 10 Hz: sight at 0.5 s, 2 degrees off from 2 s, passage at 4 s, and a fault."""
    kinds, bag = STORE.types, BagWriter(path, TYPES)
    header = kinds["std_msgs/msg/Header"](kinds["builtin_interfaces/msg/Time"](0, 0), "")
    for number in range(50 * count):
        trial, step = divmod(number, 50)
        ray = tuple(turned_towards(math.radians(20 if step < 20 else 2), 0)[:, 2])
        target = Target(Sight.OPEN, 1, ray, ray) if 5 <= step < 40 else Target()
        name = {7: "manual", 40: "passage suspected", 49: "fault"}.get(step, "steering")
        values = {
            "arm_count": trial,
            "pedal": 1,
            "instruction": "hold",
            "roll_rad": 0,
            "latency_s": 0.004,
        }
        pairs = [kinds["diagnostic_msgs/msg/KeyValue"](k, str(v)) for k, v in values.items()]
        status = kinds["diagnostic_msgs/msg/DiagnosticStatus"](0, name, NASTY, "", pairs)
        state = kinds[TYPES["/a/controller/state"]](header, [status])
        data, pixels = np.frombuffer(pack_target(target), np.uint8), np.zeros(side_px**2, np.uint8)
        image = kinds[TYPES["/a/camera/image"]](
            header, side_px, side_px, "mono8", 0, side_px, pixels
        )
        cloud = kinds[TYPES["/a/glottis/target"]](header, 1, 1, [], False, 44, 44, data, False)
        messages = zip(TYPES.items(), (image, cloud, state, state), strict=True)
        bag.write(
            (topic, 10**9 + number * 10**8 + order, bytes(STORE.serialize_cdr(message, kind)))
            for order, ((topic, kind), message) in enumerate(messages)
        )
    bag.close()
    return path


def test_a_report_gives_each_trial_s_figures_and_keeps_text_as_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_trials(Path(NASTY), 2)
    Path("report.html").write_text("last week's")
    status, _, errors = cli("report", NASTY, "missing")
    assert (status, errors.count("\n"), Path("report.html").read_text()) == (1, 1, "last week's")
    first, second = csv.DictReader(Path("report-2.csv").read_text().splitlines())
    assert first["bag"] == second["fault_reasons"] == f"'{NASTY}"
    figures = [float(first[key]) for key in list(first)[3:-1]]
    assert figures == pytest.approx([0.5, 2, 4, 2, 20, 1, 1, 4, 4], abs=0.01)

    sources, text, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: sources.extend(
        v for k, v in pairs if k in ("src", "href")
    )
    parser.handle_data = text.append
    parser.feed(Path("report-2.html").read_text())
    assert len(sources) == 2 * 6  # a plot and five key frames each
    assert all(source.startswith("data:image/") for source in sources)
    assert f"{NASTY}, trial 2" in text


def test_a_recording_ten_times_as_long_is_read_in_the_same_memory(tmp_path):
    def peak_bytes(count):
        path = write_trials(tmp_path / str(count), count, side_px=200)
        tracemalloc.start()
        assert (sum(1 for _ in read_bag(path)), len(read_trials(path))) == (50 * count, count)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(10) < 1.5 * peak_bytes(1)


def test_a_bag_that_we_did_not_record_is_not_replayed(cli, tmp_path):
    status, _, errors = cli("replay", write_trials(tmp_path / "bag"))
    assert (status, "has no journal" in errors) == (1, True)
