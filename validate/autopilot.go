package validate

// Autopilot holds a flight log's results per axis.
type Autopilot struct{}
