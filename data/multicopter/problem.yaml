# A quadrotor on PX4's default gains, tuned from one minute of stick inputs.
# hindgain collect sim problem.yaml --plant plant.yaml -o run.parquet
# hindgain fit run.parquet -o gains.json
# hindgain deploy validate gains.json --plant plant.yaml -o report.json --html report.html
# hindgain collect sim problem.yaml --plant plant.yaml -o flight.ulg
# hindgain tune flight.ulg -o tuned
name: multicopter
states: [roll_rate, pitch_rate, yaw_rate, roll, pitch, yaw]
inputs: [roll_command, pitch_command, yaw_command]
state_units: [rad/s, rad/s, rad/s, rad, rad, rad]

# The pid method designs the autopilot's own gains. It scales its aims to the
# vehicle that it identifies, and does not read the cost.
method: pid
cost: {Q: [0.01, 0.01, 0.01, 1, 1, 1], R: [1, 1, 1]}

collect:
  episodes: 1 # flights
  seconds: 60
  # coloured moves the sticks irregularly, chirp sweeps each axis in turn, and
  # none just hovers, which is refused. size is the share of full stick.
  explore: {kind: coloured, size: 0.5}
