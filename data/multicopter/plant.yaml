# A mid-size quadrotor and its autopilot. Only collect and deploy read this
# file; fit sees no more than the log.
kind: multicopter

# rate/command = gain (1 + lead s) exp(-delay s) / ((s + drag)(1 + lag s))
# For a frame that flexes, add mode_hz, mode_damping and mode_share.
roll: {gain: 110, lag_s: 0.035, delay_s: 0.006, drag_per_s: 0.4}
pitch: {gain: 90, lag_s: 0.035, delay_s: 0.006, drag_per_s: 0.4}
yaw: {gain: 14, lag_s: 0.035, delay_s: 0.006, lead_s: 0.09, drag_per_s: 0.4}

hover: 0.5 # thrust; near 1 the motors saturate
gust: 1 # rad/s² RMS
gyro_noise: 0.01 # rad/s RMS
vibration: 0.04 # rad/s
vibration_hz: 90
uncertainty: 0.05 # validation varies gain, lag and delay by up to this share

autopilot:
  firmware: px4 # or ardupilot, which logs to a .bin
  mode: angle # or position
  log_hz: 200
  # Any changes to the firmware's defaults, such as the gains from a tune:
  # params: {MC_ROLLRATE_P: 0.2, MC_ROLL_P: 8}
