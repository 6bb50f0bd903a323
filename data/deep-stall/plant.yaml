# The pitch motion of an aircraft with a second stable trim at 60 degrees angle
# of attack. It is an illustration, not a model of any real type. Full elevator
# gives just over half the moment needed to push the nose out of that trim.
kind: stall
dt: 0.05
parameters: {stiffness: 4, damping: 0.25, power: 0.85, deep: 1.0471976}
limits: {max: 0.4363323} # 25 degrees
uncertainty: {dynamics: 0.1, input: 0.1}
