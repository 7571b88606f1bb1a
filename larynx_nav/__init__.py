"""Steers a bronchoscope to the glottis."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from larynx_nav.aga.meter import AngleMeter
    from larynx_nav.glottis.detector import GlottisDetector
    from larynx_nav.vessels.analyser import VesselAnalyser

__version__ = "0.1.0"
__all__ = ["AngleMeter", "GlottisDetector", "VesselAnalyser"]
_MODULES = {
    "AngleMeter": "aga.meter",
    "GlottisDetector": "glottis.detector",
    "VesselAnalyser": "vessels.analyser",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the launch file do not wait for OpenCV.
    if name in _MODULES:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(name)
