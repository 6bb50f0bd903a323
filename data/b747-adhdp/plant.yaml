# A Boeing 747 in cruise, linearised: the longitudinal model of TensorAeroSpace.
# Only collect and deploy read this file; fit never sees it.
time: continuous # dx/dt = A x + B u
dt: 0.02
states: [u, w, q, theta]
inputs: [elevator]
A:
  - [-0.0069, 0.0139, 0, -9.81]
  - [-0.0905, -0.3149, 235.8928, 0]
  - [0.0004, -0.0034, -0.4282, 0]
  - [0, 0, 1, 0]
B:
  - [-0.0001]
  - [-5.5079]
  - [-1.1569]
  - [0]
limits: {max: 0.4363323, rate: 1.0471976} # 25 degrees, 60 degrees a second

# Validation varies each entry of A and B by up to this share.
uncertainty: {dynamics: 0.2, input: 0.2}
