import itertools
import json
import threading

from larynx_nav.benchmarks.targets import CARD, USUAL, against_targets
from larynx_nav.shipped import GLOTTIS_MODEL
from larynx_nav.workers import AHEAD, WORKERS, in_order


def test_bench_gives_the_targets_and_admits_what_it_did_not_measure(cli):
    arguments = ("--only", "detector", "stages", "--turns", 1, "--peer", GLOTTIS_MODEL)
    sections = json.loads(cli("bench", *arguments, "--backend", "cpu", "--json")[1])["sections"]
    measured = [what for what, row in sections["targets"].items() if row["measured"] is not None]
    assert measured == ["detector, times as fast as the fastest peer at 192 px"]
    assert sections["targets"]["detector on a GPU, ms"]["verdict"] == "not measured"
    assert sections["stages"]["network"]["count"] == 10


def test_verdicts_follow_the_figures():
    def row(median_ms, memory_mb, missed=0):
        times = {"median_ms": median_ms, "p99_ms": 1.5 * median_ms, "first_target_s": 1}
        return {**times, "memory_mb": memory_mb, "missed": missed}

    graph = {USUAL: row(5, 600), f"baseline, {USUAL}": row(29, 900), CARD: row(7, 650, missed=1)}
    detector = {"detector, 640x480": {"median_ms": 0.5}}
    detector["peer"] = {"input_px": 416, "times_the_first_row": 50}
    rows = against_targets({"graph": graph, "detector": detector, "training": "no"}, False, 192)
    assert [what for what, row in rows.items() if row["verdict"] == "MISSED"] == [
        "frame to bytes, times as fast as the baseline",
        f"frames missed, {CARD}",
    ]
    assert rows["detector on a GPU, ms"]["verdict"] == "met"
    # A GPU against a peer on one CPU thread would be no comparison.
    assert rows["detector, times as fast as the fastest peer at 416 px"]["measured"] is None


def test_workers_keep_the_order_and_read_only_a_little_ahead():
    second_done, taken = threading.Event(), itertools.count()

    def work(number):
        if number == 0 and WORKERS > 1:
            assert second_done.wait(30)
        second_done.set()
        return -number

    assert list(itertools.islice(in_order(work, taken), 50)) == [-n for n in range(50)]
    assert next(taken) <= 50 + AHEAD
