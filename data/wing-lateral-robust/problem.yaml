# One gain for a family of flexible wings, lateral. This is the example wing-lateral
# with every episode flown on a different draw of a much wider uncertainty.
name: wing-lateral-robust
states: [v_lw, phi_w_rate, psi_w_rate, phi_fw_rate, psi_fw_rate, phi_fw, psi_fw, phi_w]
inputs: [T_cy, T_dx, T_dz]
state_units: [m/s, rad/s, rad/s, rad/s, rad/s, rad, rad, rad]
input_units: [N, N, N]
method: robust

# The cost of a step is x'Qx + u'Ru. Each list is a diagonal.
cost:
  Q: [0.04, 0.1013, 0.1013, 0.1013, 0.1013, 0.4053, 0.4053, 0.4053]
  R: [0.0000025, 0.00001, 0.00004]

# The controller that flies while collecting, and that the learned gain must beat.
baseline:
  pid:
    - {input: T_cy, state: phi_w, rate: phi_w_rate, p: 2000, d: 200}
    - {input: T_dx, state: psi_fw, rate: psi_fw_rate, p: -500, d: -200}

collect:
  vary: true
  episodes: 3500
  seconds: 2

task: {seconds: 20}

# No one gain stabilises all of so wide a family.
gates: {stable: 0.8}
