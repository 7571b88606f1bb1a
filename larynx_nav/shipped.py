"""Files that come with the package. In a checkout, `share` links to `models/` and `config/`."""

from pathlib import Path

SHARE = Path(__file__).parent / "share"
CONFIG = SHARE / "config"
GLOTTIS_MODEL = SHARE / "models" / "glottis.onnx"
GLOTTIS_WEIGHTS = SHARE / "models" / "glottis.safetensors"
SIM_ROBOT = CONFIG / "sim_robot.yaml"
