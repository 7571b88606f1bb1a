# docker compose -f docker/compose.yaml run --rm jetpack6 \
#   ros2 launch larynx_nav intubation.launch.py robot:=robot.yaml rviz:=true
# Set CAMERA, PORT or PEDAL to /dev/null for a device that you do not have.
x-rig: &rig
  devices:
    - ${CAMERA:-/dev/video0}:/dev/video0
    - ${PORT:-/dev/ttyUSB0}:/dev/ttyUSB0
    - ${PEDAL:-/dev/null}:/dev/pedal
  environment:
    DISPLAY: ${DISPLAY:-}
    QT_X11_NO_MITSHM: "1"
  volumes:
    - ${DATA:-../data}:/data # robot files, models and recordings
    - engines:/cache # An engine takes minutes to build.
    - /tmp/.X11-unix:/tmp/.X11-unix:ro
  shm_size: 1gb # Docker's own 64 MB would lose the frames.
  init: true
  stop_signal: SIGINT # On SIGTERM, `ros2 launch` leaves its nodes running and the torque on.
  stop_grace_period: 15s

services:
  cpu:
    <<: *rig
    profiles: [cpu]
    build: {context: .., dockerfile: docker/cpu.Dockerfile}
  rtx:
    <<: *rig
    profiles: [rtx]
    build: {context: .., dockerfile: docker/rtx.Dockerfile}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu, compute, graphics, display]}]
  jetpack6:
    <<: *rig
    profiles: [jetpack6]
    build: {context: .., dockerfile: docker/jetpack6.Dockerfile}
    runtime: nvidia
  jetpack7:
    <<: *rig
    profiles: [jetpack7]
    build: {context: .., dockerfile: docker/jetpack7.Dockerfile}
    runtime: nvidia

volumes:
  engines:
