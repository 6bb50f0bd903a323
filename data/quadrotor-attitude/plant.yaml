# The nonlinear quadrotor's rotation. The problem's inputs select this loop.
kind: quadrotor
dt: 0.001 # the learned gain has a pole at -980 rad/s, so needs 1 kHz or more
parameters: {jx: 0.0051, jy: 0.0051, jz: 0.0102, arm: 0.2, yaw_arm: 1}

# Held-out samples only: each inertia, each axis's torque, and sensor noise.
uncertainty:
  inertia: 0.2
  input: 0.05
  sensor: [0.0005, 0.0005, 0.0005, 0.0005, 0.0005, 0.0005]
