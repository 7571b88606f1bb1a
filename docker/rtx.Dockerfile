# An x86-64 machine with an RTX card, and a driver for CUDA 13.
FROM nvidia/cuda:13.0.0-runtime-ubuntu24.04

# From the NVIDIA repository that the base image names. Any release from 10.3 on will do.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends python3-libnvinfer \
    && rm -rf /var/lib/apt/lists/*
# RViz needs the driver's OpenGL as well.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics,display
ENV ROS_DISTRO=jazzy XDG_CACHE_HOME=/cache
COPY docker/install.sh /opt/
RUN /opt/install.sh jazzy "onnxruntime>=1.18" "onnx>=1.16" "cuda-bindings==13.*"
COPY . /opt/workspace/src/larynx_nav
RUN /opt/workspace/src/larynx_nav/docker/build.sh
WORKDIR /data
ENTRYPOINT ["/opt/workspace/src/larynx_nav/docker/entrypoint.sh"]
CMD ["ros2", "launch", "larynx_nav", "intubation.launch.py"]
