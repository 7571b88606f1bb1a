#!/usr/bin/env bash
# The steps that every image shares: ROS from apt, then the rest in a venv that sees the system's
# numpy, OpenCV and TensorRT. Usage: install.sh ROS_DISTRO [PIP_REQUIREMENT ...]
set -euo pipefail
distro=$1
shift
export DEBIAN_FRONTEND=noninteractive

apt-get update
if [[ ! -d /opt/ros/$distro ]]; then
  apt-get install -y --no-install-recommends ca-certificates curl
  key=/usr/share/keyrings/ros-archive-keyring.gpg
  curl -fsSL https://raw.githubusercontent.com/ros/rosdistro/master/ros.key -o "$key"
  # shellcheck disable=SC1091
  codename=$(. /etc/os-release && echo "$UBUNTU_CODENAME")
  echo "deb [signed-by=$key] http://packages.ros.org/ros2/ubuntu $codename main" \
    >/etc/apt/sources.list.d/ros2.list
  apt-get update
fi
apt-get install -y --no-install-recommends \
  "ros-$distro-"{ros-base,rmw-fastrtps-cpp,rviz2} python3-colcon-{ros,bash,recursive-crawl} \
  python3-{matplotlib,numpy,opencv,pil,pywt,scipy,serial,skimage,tk,tqdm,venv,yaml} v4l-utils
rm -rf /var/lib/apt/lists/*

python3 -m venv --system-site-packages /opt/venv
# A newer numpy would break ROS, but ONNX Runtime needs one patch release past Humble's 1.21.5.
numpy="numpy~=$(python3 -c 'import numpy; print(numpy.__version__)')"
/opt/venv/bin/pip install --no-cache-dir "$numpy" "pycocotools>=2.0.4" "rosbags>=0.11" "$@"
