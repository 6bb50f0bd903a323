package fleet

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
)

// flights returns a vehicle whose roll model at flight i is model(i), measured
// with 4% error.
func flights(n int, seed uint64, model func(i int) (gain, lag float64)) *Vehicle {
	rng := rand.New(rand.NewPCG(seed, 1))
	var logs []*Result
	for i := range n {
		gain, lag := model(i)
		m := &controllers.AxisModel{Gain: gain * (1 + 0.04*rng.NormFloat64()), Lag: lag * (1 + 0.04*rng.NormFloat64())}
		logs = append(logs, &Result{Name: fmt.Sprintf("log_%d.ulg", i), Verdict: Tuned, Axes: []Axis{{Name: "roll", Model: m, GainError: 0.04 * gain, LateError: 0.04 * lag}}})
	}
	slices.SortFunc(logs, func(a, b *Result) int { return strings.Compare(a.Name, b.Name) })
	return Group(logs, func(*Result) string { return "one" })[0]
}

func TestASteadyVehicleIsNotFlagged(t *testing.T) {
	for seed := range uint64(50) {
		v := flights(40, seed, func(int) (float64, float64) { return 100, 0.04 })
		if pool := v.Pool(); v.Drift != nil || len(pool) != maxPooled || pool[maxPooled-1] != v.Logs[39] {
			t.Errorf("seed %d: drift %q, %d pooled", seed, v.Drift, len(pool))
		}
	}
}

func TestDriftIsFlaggedAndOlderFlightsAreNotPooled(t *testing.T) {
	v := flights(12, 1, func(i int) (float64, float64) {
		if i >= 9 {
			return 75, 0.055
		}
		return 100, 0.04
	})
	text := strings.Join(v.Drift, " ")
	if !strings.Contains(text, "From log_9.ulg on, roll control power fell by 2") || !strings.Contains(text, "roll lag grew") || !slices.Equal(v.Pool(), v.Logs[9:]) {
		t.Errorf("drift %q, %d pooled", text, len(v.Pool()))
	}
}

func TestTextInTheCSVCannotBeAFormula(t *testing.T) {
	names := map[string]string{"=1+1.ulg": "'=1+1.ulg", " @SUM(A1)": "' @SUM(A1)", "-2+3": "'-2+3", "a;+cmd": "a;'+cmd", "a-b,c.ulg": "a-b,c.ulg"}
	for name, want := range names {
		var text bytes.Buffer
		if err := (&Summary{Logs: []*Result{{Name: name, Verdict: Unread}}}).Table().WriteCSV(&text); err != nil {
			t.Fatal(err)
		}
		if rows, err := csv.NewReader(&text).ReadAll(); err != nil || rows[1][0] != want {
			t.Errorf("%q became %q, error %v", name, rows, err)
		}
	}
}

func TestCopiesOfALogAreOneFlight(t *testing.T) {
	var logs []*Result
	for i, content := range []string{"a", "b", "a"} {
		logs = append(logs, &Result{Name: fmt.Sprint(i), Verdict: Tuned, Content: content})
	}
	if v := Group(logs, func(*Result) string { return "one" })[0]; len(v.Logs) != 3 || !slices.Equal(v.Pool(), logs[:2]) {
		t.Errorf("%d logs, %d pooled", len(v.Logs), len(v.Pool()))
	}
}

func TestTheIndexAgreesOnWhatIsUsable(t *testing.T) {
	for _, verdict := range []string{Tuned, Confirmed, Passed, Refused, Failed, Unread} {
		var page strings.Builder
		log := &Result{Name: "a.ulg", Verdict: verdict}
		if err := (&Summary{Logs: []*Result{log}}).WriteIndex(&page, nil, ""); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(page.String(), "1 of 1 log gave usable gains") != log.usable() {
			t.Errorf("the index miscounts a log that is %s", verdict)
		}
	}
}
