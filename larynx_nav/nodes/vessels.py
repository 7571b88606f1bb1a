"""Describes the vessel pattern when asked."""

from typing import Any

from larynx_nav.nodes import topics
from larynx_nav.nodes.analysis import AnalysisNode
from larynx_nav.parameters import VesselsSettings


class VesselsNode(AnalysisNode[VesselsSettings]):
    def __init__(self) -> None:
        super().__init__("vessels", VesselsSettings, topics.VESSELS_RESULT, topics.VESSELS_IMAGE)

    def open_analyser(self) -> Any:
        from larynx_nav.vessels.analyser import VesselAnalyser

        return VesselAnalyser(self.settings.model)
