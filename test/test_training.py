import json
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest
from pycocotools import mask as rle
from samples import COMMAND, approach, larynx, write_coco, write_video

torch = pytest.importorskip("torch")
from larynx_nav import GlottisDetector
from larynx_nav.datasets.loading import load
from larynx_nav.errors import LarynxNavError
from larynx_nav.inference.onnx_runtime import OnnxRuntime
from larynx_nav.inference.parity import disagreement, probe_pictures
from larynx_nav.shipped import GLOTTIS_MODEL, GLOTTIS_WEIGHTS
from larynx_nav.training import losses
from larynx_nav.training.blocks import LightSRM
from larynx_nav.training.export import Deployed, export
from larynx_nav.training.int8.graph import to_int8
from larynx_nav.training.int8.survey import survey
from larynx_nav.training.network import anchors
from larynx_nav.training.pictures.mix import Mix
from larynx_nav.training.weights import load_network, read_tensors

UAAL = (
    "Glottic slit",
    "Left glottal valve",
    "Right glottal valve",
    "Left nostril",
    "Right nostril",
)
QUICK = ["--batch-size", "2", "--workers", "0", "--synthetic", "0"]


@pytest.fixture
def coco(tmp_path):
    return write_coco(tmp_path / "train.json", approach(4, (160, 120)))


def test_the_shipped_weights_are_the_shipped_model():
    picture = next(probe_pictures(192))
    with torch.no_grad():
        scores, _, masks = Deployed(load_network(GLOTTIS_WEIGHTS)).eval()(torch.from_numpy(picture))
    outputs = OnnxRuntime(GLOTTIS_MODEL).run(picture)
    assert np.allclose(outputs["scores"], scores, atol=1e-3)
    assert np.allclose(outputs["masks"], masks, atol=0.01)


def test_lightsrm_s_main_path_sees_17_pixels_without_gaps():
    path, pixels = LightSRM(4, 64).main.eval(), torch.ones(1, 4, 31, 31, requires_grad=True)
    for parameter in path.parameters():
        parameter.data.fill_(0.1)
    path(pixels)[0, 0, 15, 15].backward()
    assert int((pixels.grad[0, 0] != 0).sum()) == 17 * 17


def test_the_assigner_takes_three_well_placed_anchors():
    points = anchors(192)
    iou = torch.full((1, 1, len(points)), 0.2)
    iou[0, 0, 0] = 0.99  # a fine box, predicted from far away
    chosen = losses.assign(torch.zeros_like(iou), iou, torch.tensor([[[120.0, 100.0]]]), points)[
        0, 0
    ]
    assert chosen.sum() == 3
    assert ((points[chosen, :2] - torch.tensor([120, 100])).norm(dim=1) < points[chosen, 2]).all()


def test_a_mirror_swaps_left_and_right_classes(tmp_path):
    data = load(
        write_coco(tmp_path / "a.json", [larynx((0, 0), 40, (192, 192))], UAAL[:3]), "train"
    )
    batch = Mix([data], data.classes, 192, 64, 0.0)[0]
    centres = (batch.boxes_px[..., :2] + batch.boxes_px[..., 2:]) / 2
    away = np.linalg.norm(centres[:, 1:] - centres[:, :1], axis=2)[
        (batch.boxes_px[..., 2] > 0).all(1)
    ]
    assert 0.25 < np.mean(away[:, 0] < away[:, 1]) < 0.75


def test_the_paper_s_network_trains_on_five_classes_and_exports(cli, tmp_path):
    path = write_coco(tmp_path / "train.json", approach(2, (400, 400)), UAAL)
    assert cli("train", path, "--size", "paper", "--steps", 2, *QUICK, "--out", tmp_path)[0] == 0
    assert (
        4e6
        < sum(p.numel() for p in load_network(tmp_path / "glottis.safetensors").parameters())
        < 5e6
    )
    assert cli("export", tmp_path / "glottis.safetensors")[0] == 0
    detector = GlottisDetector("cpu", model=tmp_path / "glottis.onnx")
    assert (detector.info.input_px, len(detector(larynx()[0]).candidates)) == (
        416,
        5,
    )
    model, pictures = onnx.load(tmp_path / "glottis.onnx"), np.concatenate([*probe_pictures(416)])
    twin = OnnxRuntime(to_int8(model, survey(model, pictures)))
    assert disagreement(detector.network.run, twin.run, 416, 0.01) is None


def test_export_refuses_a_model_that_it_cannot_reproduce(tmp_path):
    network = load_network(GLOTTIS_WEIGHTS)
    network.mask_head.bias.data[0] = float("nan")
    with pytest.raises(LarynxNavError, match="differs from PyTorch"):
        export(network, tmp_path / "glottis.onnx", 0.5)
    assert not list(tmp_path.iterdir())


def test_a_killed_run_resumes_to_the_same_weights(cli, coco, tmp_path):
    arguments = ["train", str(coco), "--init", "--steps", "12", *QUICK, "--out"]
    with subprocess.Popen([*COMMAND, *arguments, tmp_path / "killed"]) as run:
        while run.poll() is None and not (tmp_path / "killed" / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        run.kill()
    assert read_tensors(tmp_path / "killed" / "checkpoint.safetensors")[1]["step"] < 12
    assert "another steps" in cli(*arguments, tmp_path / "killed", "--steps", 13)[2]
    for name in ("killed", "whole"):
        subprocess.run([*COMMAND, *arguments, tmp_path / name], check=True)
    resumed, whole = (
        read_tensors(tmp_path / name / "glottis.safetensors")[0] for name in ("killed", "whole")
    )
    assert all(torch.allclose(resumed[name], whole[name], atol=1e-5) for name in whole)


def test_two_processes_train_through_torchrun(coco, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    train = ["-m", "larynx_nav", "train", coco, "--init", "--steps", "3", *QUICK, "--out", tmp_path]
    subprocess.run([*torchrun, *train], check=True, timeout=300)
    trained, shipped = (
        load_network(p).mask_head.weight
        for p in (tmp_path / "glottis.safetensors", GLOTTIS_WEIGHTS)
    )
    assert 0 < (trained - shipped).abs().max() < 0.01


def test_a_lab_s_own_video_makes_a_better_detector(cli, tmp_path):
    footage = [
        (255 - picture, mask) for picture, mask in approach(16, (192, 192))
    ]  # a strange scope
    video = write_video(tmp_path / "trial.avi", [picture for picture, _ in footage])
    assert cli("prelabel", video, "--out", tmp_path / "set")[0] == 0
    labels = tmp_path / "set" / "annotations.json"
    coco = json.loads(labels.read_text())
    coco["annotations"] = []
    for image in coco["images"]:  # the corrections
        shape = rle.encode(np.asfortranarray(footage[image["frame"]][1]))
        shape["counts"] = shape["counts"].decode()
        coco["annotations"].append(
            {"image_id": image["id"], "category_id": 1, "segmentation": shape}
        )
    labels.write_text(json.dumps(coco))
    train = ["--init", "--steps", 120, "--batch-size", 8, "--synthetic", 0, "--workers", 0]
    assert cli("train", tmp_path / "set", *train, "--out", tmp_path)[0] == 0
    assert cli("export", tmp_path / "glottis.safetensors", "--int8", tmp_path / "set")[0] == 0
    assert "INT8" in GlottisDetector("cpu", model=tmp_path / "glottis.onnx").backend
    whole = write_coco(tmp_path / "whole.json", footage)

    def dice(*model):
        return json.loads(cli("evaluate", whole, "--json", "--out", tmp_path, *model)[1])["data"][
            str(whole)
        ]["dice"]

    assert dice("--model", tmp_path / "glottis.onnx") > max(0.7, dice() + 0.1)
