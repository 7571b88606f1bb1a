# Any x86-64 or Arm machine, without a GPU.
FROM ros:jazzy-ros-base

ENV ROS_DISTRO=jazzy XDG_CACHE_HOME=/cache
COPY docker/install.sh /opt/
RUN /opt/install.sh jazzy "onnxruntime>=1.18"
COPY . /opt/workspace/src/larynx_nav
RUN /opt/workspace/src/larynx_nav/docker/build.sh
WORKDIR /data
ENTRYPOINT ["/opt/workspace/src/larynx_nav/docker/entrypoint.sh"]
CMD ["ros2", "launch", "larynx_nav", "intubation.launch.py"]
