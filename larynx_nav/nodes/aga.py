"""Measures the anterior glottic angle when asked."""

from typing import Any

from larynx_nav.nodes import topics
from larynx_nav.nodes.analysis import AnalysisNode
from larynx_nav.parameters import AgaSettings


class AgaNode(AnalysisNode[AgaSettings]):
    def __init__(self) -> None:
        super().__init__("aga", AgaSettings, topics.AGA_RESULT, topics.AGA_IMAGE)

    def open_analyser(self) -> Any:
        from larynx_nav.aga.meter import AngleMeter

        settings = self.settings
        return AngleMeter(settings.backend, 1, settings.model, glottis_model=settings.glottis_model)
