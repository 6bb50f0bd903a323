# The inner loop of the quadrotor's cascade. Its gain file is what
# `deploy validate --inner` takes in the example quadrotor-position.
name: quadrotor-attitude
states: [phi, phi_rate, theta, theta_rate, psi, psi_rate]
inputs: [u_phi, u_theta, u_psi] # torque is arm, arm and yaw_arm times these
state_units: [rad, rad/s, rad, rad/s, rad, rad/s]
input_units: [N, N, N]
method: irl

cost:
  Q: [100, 100, 100, 100, 100, 100]
  R: [1, 1, 1]
  discount: 0.01

# A natural frequency of 20 rad/s and a damping of 0.8 on each axis.
baseline:
  pid:
    - {input: u_phi, state: phi, rate: phi_rate, p: 10.2, d: 0.816}
    - {input: u_theta, state: theta, rate: theta_rate, p: 10.2, d: 0.816}
    - {input: u_psi, state: psi, rate: psi_rate, p: 4.08, d: 0.3264}

task:
  seconds: 4
  initial: 0.2

collect:
  episodes: 10
  seconds: 2
  initial: 0.01
  explore: {kind: sines, count: 50, size: 0.05, hz: [0.1, 16]}
