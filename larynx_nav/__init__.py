"""Steers a bronchoscope to the glottis."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from larynx_nav.glottis.detector import GlottisDetector

__version__ = "0.1.0"
__all__ = ["GlottisDetector"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the launch file do not wait for OpenCV.
    if name == "GlottisDetector":
        from larynx_nav.glottis.detector import GlottisDetector

        return GlottisDetector
    raise AttributeError(name)
