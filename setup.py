from setuptools import find_packages, setup

# With a real ROS these come from apt, at its versions; nothing here may force an upgrade.
BASE = ["numpy>=1.21", "pillow>=9", "pyserial>=3.5", "pyyaml>=5.4", "scipy>=1.8", "tqdm"]
OFFLINE = ["opencv-python-headless>=4.5.4", "pycocotools>=2.0.4", "rosbags>=0.11"]
OFFLINE += ["matplotlib>=3.5", "PyWavelets>=1.1", "scikit-image>=0.18"]
FIT = ["onnx>=1.16", "scikit-learn>=1.2", "skl2onnx>=1.17"]
MESSAGES = ("sensor-msgs", "std-srvs", "visualization-msgs", "diagnostic-msgs")

setup(
    name="larynx_nav",
    version="0.1.0",
    description="Steers a bronchoscope to the glottis",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["larynx_nav*"]),
    package_data={"larynx_nav": ["py.typed", "share/config/*", "share/models/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/larynx_nav"]),
        ("share/larynx_nav", ["package.xml"]),
        ("share/larynx_nav/launch", ["launch/intubation.launch.py"]),
    ],
    install_requires=BASE,
    extras_require={
        "cpu": [*OFFLINE, "onnxruntime>=1.18"],
        "gpu": [*OFFLINE, "onnxruntime-gpu>=1.18", "onnx>=1.16", "cuda-bindings>=12.8"],
        "ros": ["ros-rclpy[fastrtps]==9.1.2", *(f"ros-{name}==5.5.1" for name in MESSAGES)],
        "train": [*FIT, "torch>=2.9", "onnxscript", "safetensors", "huggingface_hub"],
        "test": [*FIT, "pytest", "hypothesis", "dynamixel-sdk>=4"],
        "lint": ["ruff", "mypy", "import-linter", "types-PyYAML", "types-pyserial", "types-tqdm"],
    },
    entry_points={"console_scripts": ["larynx-nav = larynx_nav.cli.main:main"]},
    zip_safe=False,
)
