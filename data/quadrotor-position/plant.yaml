# The nonlinear six-degree-of-freedom quadrotor, as its position loop sees it.
# Inside runs an attitude loop: the PD below or, with `deploy validate --inner`,
# the gains learned in the example quadrotor-attitude.
kind: quadrotor
dt: 0.01
parameters:
  mass: 2
  jx: 0.0051
  jy: 0.0051
  jz: 0.0102
  attitude_dt: 0.001
  attitude_frequency: 20 # rad/s
  attitude_damping: 0.8

# Held-out samples only. Wind is a steady force along each axis, in N.
uncertainty:
  mass: 0.1
  inertia: 0.2
  wind: 1
  sensor: [0.002, 0.01, 0.1, 0.002, 0.01, 0.1, 0.002, 0.01, 0.1]
