# A quadrotor's position loop, following a climbing spiral. The inputs are the
# forces beyond hover.
name: quadrotor
states: [px, vx, py, vy, pz, vz]
inputs: [fx, fy, fz]
state_units: [m, m/s, m, m/s, m, m/s]
input_units: [N, N, N]
method: irl

cost:
  Q: [100, 100, 100, 100, 100, 100]
  R: [1, 1, 1]
  discount: 0.01 # per second; a reference that never settles needs one

baseline:
  pid:
    - {input: fx, state: px, rate: vx, p: 12, d: 15}
    - {input: fy, state: py, rate: vy, p: 12, d: 15}
    - {input: fz, state: pz, rate: vz, p: 12, d: 15}

task:
  seconds: 20
  reference:
    # d(ref)/dt = A ref. From this start it is [2 sin 0.5t, 2 cos 0.5t, 0.8t].
    # Collecting starts it at random: one spiral cannot show the whole gain.
    generator:
      start: [0, 1, 2, 0, 0, 0.8]
      A:
        - [0, 0, 0.5, 0, 0, 0]
        - [0, 0, 0, 0.5, 0, 0]
        - [-0.5, 0, 0, 0, 0, 0]
        - [0, -0.5, 0, 0, 0, 0]
        - [0, 0, 0, 0, 0, 1]
        - [0, 0, 0, 0, 0, 0]

collect:
  episodes: 10
  seconds: 10
  initial: 0.3
  explore: {kind: sines, count: 100, size: 2, hz: [0.02, 1.6]}
