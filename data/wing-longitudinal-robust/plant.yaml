# The flexible wing's longitudinal dynamics at its trim speed. Only collect and
# deploy read this file; fit never sees it.
time: discrete # x[k+1] = A x[k] + B u[k]
dt: 0.01
states: [v_aw, v_nw, theta_w_rate, theta_fw_rate, theta_fw, theta_w]
inputs: [T_cx, T_cz]
A:
  - [0.9906, 0.0272, -0.0982, 0.0006, 0.14, -0.0927]
  - [-0.0065, 0.9828, 0.0737, 0.0002, 0.0504, -0.0312]
  - [0.0018, 0.0084, 0.9501, 0, 0.0018, -0.0002]
  - [0.0057, -0.0024, 0.099, 0.999, -0.1735, -0.0002]
  - [0, 0, 0.0005, 0.01, 0.9991, 0]
  - [0, 0, 0.0097, 0, 0, 1]
B:
  - [-0.0004, 0.0002]
  - [-0.0002, 0.0001]
  - [-0.0005, 0.0002]
  - [0.0011, -0.0005]
  - [0, 0]
  - [0, 0]

# The paper's Case II: each entry of A - I and of B varies by up to half, as a
# normal draw clipped at three deviations, and is held for the whole episode.
uncertainty: {dynamics: 0.5, input: 0.5, distribution: normal}
