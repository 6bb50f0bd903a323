# The flexible wing's lateral dynamics at its trim speed. Only collect and
# deploy read this file; fit never sees it.
time: discrete # x[k+1] = A x[k] + B u[k]
dt: 0.01
states: [v_lw, phi_w_rate, psi_w_rate, phi_fw_rate, psi_fw_rate, phi_fw, psi_fw, phi_w]
inputs: [T_cy, T_dx, T_dz]
A:
  - [0.9923, 0.0437, -0.0939, -0.0012, 0, -0.2393, -0.0806, 0.0924]
  - [-0.015, 0.7661, 0.0816, 0, 0, 0.0019, 0.0003, -0.0007]
  - [0.0009, -0.0009, 0.9949, 0, 0, 0.0011, 0.0004, 0]
  - [0.0078, 0.2202, -0.0748, 0.9985, 0, -0.2791, -0.0937, 0.0004]
  - [-0.006, -0.0796, 0.0328, 0, 1, 0.0027, -0.0004, -0.0003]
  - [0.0001, 0.0013, -0.0005, 0.01, -0.0037, 0.9986, -0.0005, 0]
  - [0, -0.0004, 0.0002, 0, 0.0106, 0, 1, 0]
  - [-0.0001, 0.0088, 0.0038, 0, 0, 0, 0, 1]
B:
  - [-0.0008, 0, 0.0002]
  - [0.0002, 0, 0]
  - [0, 0, 0]
  - [-0.001, 0, 0.0002]
  - [0.0006, -0.0003, 0]
  - [0, 0, 0]
  - [0, 0, 0]
  - [0, 0, 0]

# The paper's Case II: each entry of A - I and of B varies by up to half, as a
# normal draw clipped at three deviations, and is held for the whole episode.
uncertainty: {dynamics: 0.5, input: 0.5, distribution: normal}
