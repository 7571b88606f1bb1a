"""What differs between training the glottis network and the angle's."""

from collections.abc import Sequence

import torch
from torch import Tensor

from larynx_nav.datasets.loading import DataSet
from larynx_nav.shipped import GLOTTIS_WEIGHTS
from larynx_nav.training import imagenet
from larynx_nav.training.aga import network as aga
from larynx_nav.training.aga.pictures import LandmarkMix
from larynx_nav.training.backbones import MobileBackbone, normalise
from larynx_nav.training.calibration import calibrate
from larynx_nav.training.losses import losses
from larynx_nav.training.network import GlottisNet, Prediction
from larynx_nav.training.pictures.mix import Mix
from larynx_nav.training.recipes import Recipe
from larynx_nav.training.weights import load_network

CALIBRATION_BATCHES = 250


class GlottisTask:
    def __init__(self, sets: Sequence[DataSet], recipe: Recipe) -> None:
        self._recipe, self.network = recipe, GlottisNet(recipe.size, recipe.classes)
        shape = (self.network.input_px, recipe.batch_size, recipe.synthetic_share, recipe.seed)
        self.mix = Mix(sets, recipe.classes, *shape)

    def pretrain(self) -> None:
        if isinstance(self.network.backbone, MobileBackbone):
            pictures = torch.from_numpy(self.mix.pictures(8 * self._recipe.batch_size))
            imagenet.load_into(self.network.backbone, normalise(pictures))

    def losses(self, prediction: Prediction, *labels: Tensor) -> dict[str, Tensor]:
        masks, boxes_px, known = labels
        anchors, sure_iou = self.network.anchors, self._recipe.sure_iou
        return losses(prediction, masks, boxes_px, known, anchors, sure_iou)

    def finish(self, batches_used: int) -> None:
        unseen = range(min(CALIBRATION_BATCHES, 1 + self._recipe.steps // 10))
        calibrate(self.network, (self.mix[batches_used + number] for number in unseen))


class AngleTask:
    def __init__(self, sets: Sequence[DataSet], recipe: Recipe) -> None:
        self.network = aga.LandmarkNet()
        self.mix = LandmarkMix(
            sets, self.network.input_px, recipe.batch_size, recipe.synthetic_share, recipe.seed
        )

    def pretrain(self) -> None:
        """The glottis model's backbone is ImageNet's, already taught what a larynx looks like."""
        self.network.backbone.load_state_dict(load_network(GLOTTIS_WEIGHTS).backbone.state_dict())

    def losses(self, prediction: Tensor, *labels: Tensor) -> dict[str, Tensor]:
        return aga.losses(prediction, labels[0], self.network.input_px)

    def finish(self, batches_used: int) -> None:
        """A heatmap's peak needs no calibration."""


Task = GlottisTask | AngleTask
TASKS: dict[str, type[Task]] = {"glottis": GlottisTask, "aga": AngleTask}
