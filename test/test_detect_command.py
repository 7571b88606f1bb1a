import cv2
import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from samples import approach, centroid_of, larynx, lines, write_video

from larynx_nav.frames.video import read_video
from larynx_nav.shipped import GLOTTIS_MODEL

PICTURE, MASK = larynx()


def write_bag(path, topics, storage=StoragePlugin.SQLITE3):
    store, kind = get_typestore(Stores.ROS2_JAZZY), "sensor_msgs/msg/Image"
    time = store.types["builtin_interfaces/msg/Time"](0, 0)
    header = store.types["std_msgs/msg/Header"](time, "")
    with Writer(path, version=9, storage_plugin=storage) as bag:
        connections = [bag.add_connection(topic, kind, typestore=store) for topic in topics]
        for number, (picture, _) in enumerate(approach(5)):
            image = store.types[kind](header, 240, 320, "rgb8", 0, 960, picture[..., ::-1].ravel())
            for connection in connections:
                bag.write(connection, number * 33_000_000, store.serialize_cdr(image, kind))
    return path


def test_stills_in_every_form_give_the_same_answer_in_natural_order(cli, tmp_path):
    grey, rgb = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY), Image.fromarray(PICTURE[..., ::-1])
    rgb.save(tmp_path / "f1.JPG")
    rgb.convert("RGBA").save(tmp_path / "f2 喉.png")
    rgb.convert("P").save(tmp_path / "f3.bmp")
    cv2.imwrite(str(tmp_path / "f10.png"), grey.astype(np.uint16) * 257)
    cv2.imwrite(str(tmp_path / "f11.tif"), grey.astype(np.uint16) * 16)
    cv2.imwrite(str(tmp_path / "f12.png"), PICTURE.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 6
    rgb.rotate(90).save(tmp_path / "f100.jpeg", exif=exif)
    (tmp_path / "._f1.JPG").write_text("a Mac's shadow file")
    (tmp_path / "notes.txt").write_text("not a picture")
    status, output, _ = cli("detect", tmp_path, "--masks", tmp_path / "masks")
    results = lines(output)
    assert status == 0
    stems = ["f1", "f2 喉", "f3", "f10", "f11", "f12", "f100"]
    assert [result["source"].rpartition("/")[2].partition(".")[0] for result in results] == stems
    for result, stem in zip(results, stems, strict=True):
        assert result["centroid"] == pytest.approx(centroid_of(MASK), abs=6)
        assert np.asarray(Image.open(tmp_path / "masks" / f"{stem}.png")).shape == MASK.shape


def test_a_video_goes_through_the_tracker_and_gives_an_overlay(cli, tmp_path):
    video = write_video(tmp_path / "in.mp4", [picture for picture, _ in approach()])
    status, output, _ = cli("detect", video, "--video", tmp_path / "out.mp4")
    assert status == 0
    assert [(r["frame"], r["found"]) for r in lines(output)] == [(n, n >= 2) for n in range(12)]
    assert len(list(read_video(tmp_path / "out.mp4"))) == 12


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_bags_are_read_without_ros(cli, tmp_path, storage):
    status, output, _ = cli("detect", write_bag(tmp_path / "bag", ["/image_raw"], storage))
    assert status == 0
    assert lines(output)[4]["centroid"] == pytest.approx(centroid_of(approach(5)[4][1]), abs=4)


def test_several_image_topics_are_listed(cli, tmp_path):
    bag = write_bag(tmp_path / "bag", ["/left", "/right"])
    status, _, errors = cli("detect", bag)
    assert status == 1
    assert "/left, /right; choose one with --topic" in errors
    assert len(lines(cli("detect", bag, "--topic", "right")[1])) == 5


def test_each_bad_file_gets_one_line_and_the_rest_go_on(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "good.jpg"), PICTURE)
    pictures = [picture for picture, _ in approach()] * 3
    whole = [write_video(tmp_path / name, pictures) for name in ("a.avi", "b.mp4", "c.mkv")]
    whole += [tmp_path / "good.jpg", next(write_bag(tmp_path / "bag", ["/a"]).glob("*.db3"))]
    bad = [tmp_path / "missing.png", *(tmp_path / f"cut_{path.name}" for path in whole)]
    for path, cut in zip(whole, bad[1:], strict=True):
        cut.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, output, errors = cli("detect", *bad, tmp_path / "good.jpg")
    assert status == 1
    assert all(str(path) in line for path, line in zip(bad, errors.splitlines(), strict=True))
    assert lines(output)[-1]["found"]


def test_nothing_of_the_user_s_is_overwritten(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), PICTURE)
    (tmp_path / "old.mp4").write_text("a recording")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "would replace" in cli("detect", tmp_path / "a.png", "--masks", tmp_path)[2]
    assert "exists already" in cli("detect", tmp_path / "a.png", "--video", tmp_path / "old.mp4")[2]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    cv2.imwrite(str(tmp_path / "a.jpg"), PICTURE)
    assert "share a mask's name" in cli("detect", tmp_path, "--masks", tmp_path / "masks")[2]


def test_a_huge_image_is_refused(cli, tmp_path):
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    assert "50 megapixels" in cli("detect", tmp_path / "huge.png")[2]


def test_two_models_are_compared_frame_by_frame(cli, tmp_path):
    results = lines(
        cli("detect", write_bag(tmp_path / "bag", ["/a"]), "--compare", GLOTTIS_MODEL)[1]
    )
    assert [result["apart_deg"] for result in results] == [None, None, 0, 0, 0]
    assert results[4]["compared"]["box"] == results[4]["box"]
