# One gain for a family of flexible wings, longitudinal. This is the example wing-longitudinal
# with every episode flown on a different draw of a much wider uncertainty.
name: wing-longitudinal-robust
states: [v_aw, v_nw, theta_w_rate, theta_fw_rate, theta_fw, theta_w]
inputs: [T_cx, T_cz]
state_units: [m/s, m/s, rad/s, rad/s, rad, rad]
input_units: [N, N]
method: robust

# The cost of a step is x'Qx + u'Ru. Each list is a diagonal.
cost:
  Q: [0.01, 0.04, 0.1013, 0.1013, 0.4053, 0.4053]
  R: [0.00001, 0.00004]

# The controller that flies while collecting, and that the learned gain must beat.
baseline:
  pid:
    - {input: T_cx, state: theta_w, rate: theta_w_rate, p: -50, d: -20}

collect:
  vary: true
  episodes: 2500
  seconds: 2

task: {seconds: 20}

# No one gain stabilises all of so wide a family.
gates: {stable: 0.97}
