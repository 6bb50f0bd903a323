# Pitch tracking on a Boeing 747, learned by heuristic dynamic programming: the
# critic estimates the cost to go, and the actor looks one step ahead through a
# model identified from the data.
name: b747-hdp
method: hdp
states: [u, w, q, theta]
inputs: [elevator]
state_units: [m/s, m/s, rad/s, rad]
input_units: [rad]

# 5 (pitch error / 20 deg)^2 + 0.2 (rate error / 5 deg/s)^2
#   + 0.01 (elevator / 25 deg)^2 + 0.02 (its change in a step / 25 deg)^2
cost:
  Q: [0, 0, 26.26245, 41.03508]
  R: [0.0525249]
  rate: [0.1050498]
limits: {max: 0.4363323, rate: 1.0471976} # 25 degrees, 60 degrees a second

# A 5 degree step. Other shapes are sine, ramp and file.
task:
  seconds: 16
  reference:
    signals:
      - {state: theta, shape: step, size: 0.08726646, at: 3.2, rate: q, rate_max: 0.08726646}

# This PID was tuned on this very step and is at its optimum (16.30 against
# 16.29), so a network can match it but not beat it. The gate allows for that.
baseline:
  pid:
    - {input: elevator, state: theta, rate: q, p: -6.63, i: -0.196, d: -5.64, d_on_measurement: true}
gates: {cost_ratio: 1.1}

collect:
  episodes: 60
  seconds: 16
  initial: [2, 2, 0.02, 0.05]
  explore: {size: 0.15, pole: 0.95}

# Every option has a default, for example:
# neural: {hidden: 32, updates: 20000, actor_rate: 0.0002, critic_rate: 0.001}
