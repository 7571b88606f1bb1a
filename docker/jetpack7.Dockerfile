# JetPack 7. NVIDIA has no base image for it, so TensorRT comes from its Jetson repository.
FROM ubuntu:24.04

# The host's release, from /etc/nv_tegra_release: r38.2 or r38.4 on 7.0 and 7.1, r39.2 on 7.2.
ARG L4T=r39.2
ADD --chmod=644 https://repo.download.nvidia.com/jetson/jetson-ota-public.asc /etc/apt/keyrings/
# The release fixes the versions.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
    && echo "deb [signed-by=/etc/apt/keyrings/jetson-ota-public.asc] https://repo.download.nvidia.com/jetson/common ${L4T} main" \
        > /etc/apt/sources.list.d/jetson.list \
    && apt-get update && apt-get install -y --no-install-recommends python3-libnvinfer \
    && rm -rf /var/lib/apt/lists/*
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=all
ENV ROS_DISTRO=jazzy XDG_CACHE_HOME=/cache
COPY docker/install.sh /opt/
RUN /opt/install.sh jazzy "onnxruntime>=1.18" "onnx>=1.16" "cuda-bindings==13.*"
COPY . /opt/workspace/src/larynx_nav
RUN /opt/workspace/src/larynx_nav/docker/build.sh
WORKDIR /data
ENTRYPOINT ["/opt/workspace/src/larynx_nav/docker/entrypoint.sh"]
CMD ["ros2", "launch", "larynx_nav", "intubation.launch.py"]
