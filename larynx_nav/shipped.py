"""Files that come with the package. In a checkout, `share` links to `models/` and `config/`."""

from pathlib import Path

SHARE = Path(__file__).parent / "share"
CONFIG = SHARE / "config"
MODELS = SHARE / "models"
GLOTTIS_MODEL = MODELS / "glottis.onnx"
GLOTTIS_WEIGHTS = MODELS / "glottis.safetensors"
AGA_MODEL = MODELS / "aga.onnx"
VESSELS_MODEL = MODELS / "vessels.onnx"
SIM_ROBOT = CONFIG / "sim_robot.yaml"
