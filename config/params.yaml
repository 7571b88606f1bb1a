# An example for params:=FILE. docs/settings.md lists every parameter.
camera:
  ros__parameters:
    pixel_format: MJPG
    width_px: 1920
    height_px: 1080
    rate_hz: 60
controller:
  ros__parameters:
    aligned_deg: 2
