# The outer loop of the quadrotor's cascade. The inputs are the forces beyond
# hover. Acceleration is a state so that the reference can carry one: feed-forward
# learned on that holds for any path, not only for the kind that was recorded.
name: quadrotor-position
states: [px, vx, ax, py, vy, ay, pz, vz, az]
inputs: [fx, fy, fz]
state_units: [m, m/s, m/s^2, m, m/s, m/s^2, m, m/s, m/s^2]
input_units: [N, N, N]
method: irl

cost:
  Q: [100, 100, 0, 100, 100, 0, 100, 100, 0]
  R: [1, 1, 1]
  discount: 0.01 # per second; a reference that never settles needs one

learn:
  feedforward: [ax, ay, az]
  integral: {px: 1, py: 1, pz: 1} # time constants, s; a mass error then leaves no offset

baseline:
  pid:
    - {input: fx, state: px, rate: vx, p: 12, i: 4, d: 15}
    - {input: fy, state: py, rate: vy, p: 12, i: 4, d: 15}
    - {input: fz, state: pz, rate: vz, p: 12, i: 4, d: 15}

# The spiral [2 sin 0.5t, 2 cos 0.5t, 0.8t], which is never flown while collecting.
task:
  seconds: 20
  reference:
    signals:
      - {state: px, rate: vx, accel: ax, shape: sine, size: 2, hz: 0.0795775}
      - {state: py, rate: vy, accel: ay, shape: sine, size: 2, hz: 0.0795775, phase: 1.5707963}
      - {state: pz, rate: vz, shape: ramp, size: 0.8}

collect:
  episodes: 20
  seconds: 5
  initial: [0.2, 0.2, 0, 0.2, 0.2, 0, 0.2, 0.2, 0]
  explore: {kind: sines, count: 100, size: 2, hz: [0.02, 1.6]}
  reference:
    # Parabolas: each episode has its own constant acceleration.
    generator:
      start: 0
      spread: 0.5
      A:
        - [0, 1, 0, 0, 0, 0, 0, 0, 0]
        - [0, 0, 1, 0, 0, 0, 0, 0, 0]
        - [0, 0, 0, 0, 0, 0, 0, 0, 0]
        - [0, 0, 0, 0, 1, 0, 0, 0, 0]
        - [0, 0, 0, 0, 0, 1, 0, 0, 0]
        - [0, 0, 0, 0, 0, 0, 0, 0, 0]
        - [0, 0, 0, 0, 0, 0, 0, 1, 0]
        - [0, 0, 0, 0, 0, 0, 0, 0, 1]
        - [0, 0, 0, 0, 0, 0, 0, 0, 0]
