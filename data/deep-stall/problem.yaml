# Recovery from a deep stall, which takes a network. Holding the nose down
# leaves the aircraft locked in; the way out is to rock it, pulling up as well
# as pushing, and then to damp the very swing that was built up.
name: deep-stall
method: hdp
states: [alpha, q]
inputs: [elevator]
state_units: [rad, rad/s]
input_units: [rad]

cost: {Q: [1, 0.05], R: [0.1]}
limits: {max: 0.4363323} # 25 degrees

task:
  seconds: 30
  start: [1.0471976, 0] # locked in, at 60 degrees
  initial: [0.03, 0.03]

# A search on the true plant finds no stable linear gain 1% better than this
# one. All of them stay locked in.
baseline:
  K: [[-0.45, -0.5]]

# Many short flights from all over the envelope.
collect:
  episodes: 400
  seconds: 2
  initial: [0.8, 0.6]
  explore: {size: 0.5, pole: 0.7}

# The plant is far from linear, so a network learns its dynamics too, and the
# actor has more to learn than the defaults allow for.
neural:
  model: network
  updates: 60000
  actor_rate: 0.0005
  critic_rate: 0.003
  discount: 0.33 # per second
  exploration: 1
