# A 2 kg point mass: a quadrotor whose attitude loop is taken as perfect.
time: continuous # dx/dt = A x + B u
dt: 0.01
states: [px, vx, py, vy, pz, vz]
inputs: [fx, fy, fz]
A:
  - [0, 1, 0, 0, 0, 0]
  - [0, 0, 0, 0, 0, 0]
  - [0, 0, 0, 1, 0, 0]
  - [0, 0, 0, 0, 0, 0]
  - [0, 0, 0, 0, 0, 1]
  - [0, 0, 0, 0, 0, 0]
B:
  - [0, 0, 0]
  - [0.5, 0, 0]
  - [0, 0, 0]
  - [0, 0.5, 0]
  - [0, 0, 0]
  - [0, 0, 0.5]

uncertainty: {dynamics: 0.05, input: 0.05}
