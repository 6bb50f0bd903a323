package pipeline

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/testlogs"
)

// The problem files of docs/learners.md.
const (
	servoProblem = `states: [q, v]
inputs: [u]
cost: {largest: {q: 0.01, v: 0.5, u: 4}}
log:
  time: time_exp
  signals: {q: q_meas, v: v_est, u: u_in, ref_q: q_ref}
`
	crazyflieLog = `log:
  ranges: [{from: 5, to: 36}]
  signals:
    p: imu_gyro_x
    torque: {sum: {motor_motor_m3: 1, motor_motor_m4: 1, motor_motor_m1: -1, motor_motor_m2: -1}, scale: 1e-4}
`
	crazyflieProblem = `states: [vy, roll, p]
inputs: [torque]
cost: {largest: {vy: 1, roll: 0.2, p: 2, torque: 1.5}}
` + crazyflieLog + "    ref_roll: {column: pid_controller_roll, unit: deg}\n"
	chirpProblem = `states: [p]
inputs: [command]
cost: {largest: {p: 1, command: 0.15}}
log:
  signals: {p: RATE.R, command: RATE.ROut}
`
)

// imported returns the dataset that a problem makes of a public recording.
func imported(t *testing.T, problemText, recording string) string {
	t.Helper()
	dir := t.TempDir()
	job := LogJob{Logs: []string{testlogs.Path(t, "logs/"+recording)}, Problem: filepath.Join(dir, "problem.yaml"), Out: filepath.Join(dir, "run.parquet")}
	if err := os.WriteFile(job.Problem, []byte(problemText), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := CollectLog(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return job.Out
}

func TestRecordingsGiveGainsThatHoldOnOthers(t *testing.T) {
	const star, trefoil, servo = "csv/crazyflie_star_fast.csv", "csv/crazyflie_trefoil_fast.csv", "csv/emps_positioning.csv"
	const chirp, pilot = "ardupilot-sim/quadlag-sysid-roll.bin", "ardupilot-sim/quadlag-pilot.bin"
	for _, c := range []struct{ method, problem, recording, heldProblem, held string }{
		{"addhp", servoProblem + "  ranges: [{from: 0, to: 12.4}]\n", servo, servoProblem + "  ranges: [{from: 12.5, to: 25}]\n", servo},
		{"addhp", crazyflieProblem, star, crazyflieProblem, trefoil},
		{"addhp", crazyflieProblem, trefoil, crazyflieProblem, star},
		{"addhp", chirpProblem, chirp, chirpProblem, pilot},
		{"qlearn", servoProblem + "  ranges: [{from: 0, to: 12.4}]\n", servo, servoProblem + "  ranges: [{from: 12.5, to: 25}]\n", servo},
		{"qlearn", chirpProblem, chirp, chirpProblem, pilot},
	} {
		t.Run(c.method+"/"+filepath.Base(c.recording), func(t *testing.T) {
			gains := filepath.Join(t.TempDir(), "gains.json")
			if _, err := Fit(t.Context(), FitJob{Data: []string{imported(t, c.problem, c.recording)}, Method: c.method, Out: gains}); err != nil {
				t.Fatal(err)
			}
			r, err := Validate(t.Context(), ValidateJob{Gains: gains, Holdout: []string{imported(t, c.heldProblem, c.held)}})
			if err != nil {
				t.Fatal(err)
			}
			margin := r.Candidate.Margins[0]
			if t.Logf("%s Peak sensitivity %.2f, crossover %.1f Hz", r.Verdict, margin.Sensitivity, margin.CrossoverHz); margin.Sensitivity > 2 {
				t.Error("the peak sensitivity is over 2")
			}
			// The same stretch of the recording, imported under another name, is still the same data.
			again := imported(t, c.problem+"name: again\n", c.recording)
			if _, err := Validate(t.Context(), ValidateJob{Gains: gains, Holdout: []string{again}}); !errors.Is(err, fault.ErrInput) {
				t.Errorf("holding out the fit's own recording: %v", err)
			}
		})
	}
}

// Left to the data, this law's entries are as uncertain as they are large, and
// it is unstable on the other flight's model.
func TestUndeterminedLawWithHistoryLeansOnTheLinearFit(t *testing.T) {
	gains := filepath.Join(t.TempDir(), "gains.json")
	g, err := Fit(t.Context(), FitJob{Data: []string{imported(t, crazyflieProblem, "csv/crazyflie_star_fast.csv")}, Method: "qlearn", Out: gains})
	if err != nil {
		t.Fatal(err)
	}
	r, _ := Validate(t.Context(), ValidateJob{Gains: gains, Holdout: []string{imported(t, crazyflieProblem, "csv/crazyflie_trefoil_fast.csv")}})
	if r == nil || r.Candidate.Margins == nil || r.Candidate.Margins[0].Sensitivity > 2 || g.KStd[0][0] > math.Abs(g.K[0][0])/4 {
		t.Errorf("K is %v ± %v, and on the other flight %+v", g.K, g.KStd, r)
	}
}

// Drag acts on the Crazyflie's roll through its sideways speed, so the rate alone is not a state.
func TestRecordingWithoutAStateIsRefused(t *testing.T) {
	text := "states: [p]\ninputs: [torque]\ncost: {largest: {p: 2, torque: 1.5}}\n" + crazyflieLog + "    ref_p: {column: pid_controller_roll, unit: deg}\n"
	if _, err := Fit(t.Context(), FitJob{Data: []string{imported(t, text, "csv/crazyflie_star_fast.csv")}}); !errors.Is(err, fault.ErrData) {
		t.Errorf("got %v, want a refusal", err)
	}
}
