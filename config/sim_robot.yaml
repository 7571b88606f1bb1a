kinematics: bend_roll
joints:
- name: bend
  min_rad: -1.6
  max_rad: 1.6
  max_rate_rad_s: 0.7853981633974483
  servo_id: 1
  neutral_ticks: 2048
- name: roll
  min_rad: -2.9
  max_rad: 2.9
  max_rate_rad_s: 1.5707963267948966
  servo_id: 2
  neutral_ticks: 2048
version: 1
actuator: dynamixel
port: simulated
baud: 1000000
pwm_share: 0.25
buttons:
  device: ''
  pedal: 0
  arm: 1
  straighten: 2
  release: 3
  confirm: 4
  stick_left_axis: 0
  stick_up_axis: 1
hand_eye:
  camera_roll_rad: 0.4001243428363685
  mirrored: false
  delay_s: 0.0911932385734549
  tendons:
  - gain: 1.131391128134617
    backlash_rad: 0.10084528465727007
    dead_zone_rad: 0.061760149263115315
  - gain: 0.9908019677023757
    backlash_rad: 0.06885510764322225
    dead_zone_rad: 0.0
