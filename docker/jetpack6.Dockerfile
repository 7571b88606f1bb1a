# JetPack 6.1 and 6.2. The base image holds TensorRT 10.3.
FROM nvcr.io/nvidia/l4t-jetpack:r36.4.0

ENV ROS_DISTRO=humble XDG_CACHE_HOME=/cache
COPY docker/install.sh /opt/
RUN /opt/install.sh humble "onnxruntime>=1.18" "onnx>=1.16" "cuda-bindings==12.*"
COPY . /opt/workspace/src/larynx_nav
RUN /opt/workspace/src/larynx_nav/docker/build.sh
WORKDIR /data
ENTRYPOINT ["/opt/workspace/src/larynx_nav/docker/entrypoint.sh"]
CMD ["ros2", "launch", "larynx_nav", "intubation.launch.py"]
