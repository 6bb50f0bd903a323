package report

import (
	"math"
	"testing"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/report/internal/chart"
	"github.com/hindgain/hindgain/validate"
)

func TestNumbersInWords(t *testing.T) {
	for _, c := range [][2]string{
		{number(0.012345), "0.0123"}, {number(-1764.2), "−1764"}, {number(999.7), "1000"}, {number(2.5e-7), "2.5e−7"}, {number(3e12), "3e12"},
		{uncertain(9.9643, 0.021), "9.96 ± 0.02"}, {uncertain(9.9643, 1e-9), "9.964"}, {uncertain(0.002, 0.3), "0 ± 0.3"},
		{number(math.Inf(1)), "∞"}, {percent(0.9996), "99.96%"}, {percent(1.0), "100%"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestChangeSaysWhichWayIsBetter(t *testing.T) {
	for _, c := range []struct {
		before, after float64
		want          better
		cell          cell
	}{
		{10, 6, lower, cell{Text: "−40%", Tone: "better"}},
		{10, 6, higher, cell{Text: "−40%", Tone: "worse"}},
		{10, 25, lower, cell{Text: "2.5×", Tone: "worse"}},
		{10, 0.5, neither, cell{Text: "÷20"}},
		{10, 10.2, lower, cell{Text: "+2%"}},
		{0, 0, lower, cell{Text: "same"}},
		{10, math.Inf(1), lower, cell{Text: "higher", Tone: "worse"}},
		{0, 3, lower, cell{Text: "higher", Tone: "worse"}},
		{math.Inf(1), math.Inf(1), lower, cell{Text: absent}},
		{math.NaN(), 3, lower, cell{Text: absent}},
	} {
		if got := change(c.before, c.after, c.want); got != c.cell {
			t.Errorf("from %v to %v: got %+v, want %+v", c.before, c.after, got, c.cell)
		}
	}
}

func TestActivePartOfAHistory(t *testing.T) {
	history := make([]controllers.Iterate, 200)
	for i := range history {
		history[i] = controllers.Iterate{Step: i, Actor: []float64{float64(min(max(i, 50), 70))}}
	}
	if part := active(history); part[0].Step != 50 || part[len(part)-1].Step != 80 {
		t.Errorf("steps %d to %d are shown; want the motion, 50 to 70, and half as long again", part[0].Step, part[len(part)-1].Step)
	}
}

func TestRunawayFlightsStillWidenTheBand(t *testing.T) {
	flights := make([]validate.Trace, 20)
	for i := range flights {
		flights[i] = validate.Trace{Time: []float64{0, 1}, X: [][]float64{{float64(i), 0}}}
		if i >= 18 {
			flights[i] = validate.Trace{Time: []float64{0}, X: [][]float64{{1e6}}}
		}
	}
	if b := spread(flights, stateOf(0)); b.Low[0] != 1 || b.Low[1] != 0 || b.Y[1] != 1e6 {
		t.Errorf("the band runs from %v to %v", b.Low, b.Y)
	}
}

func TestPlotsEndSoonAfterRest(t *testing.T) {
	plot := func(restsAt int) chart.Chart {
		var s chart.Series
		for k := range 100 {
			s.X, s.Y = append(s.X, float64(k)), append(s.Y, float64(max(0, restsAt-k)))
		}
		return chart.Chart{Series: []chart.Series{s}}
	}
	for restsAt, want := range map[int]int{21: 26, 70: 100} {
		charts := []chart.Chart{plot(5), plot(restsAt)}
		if said := cutAtRest(charts); len(charts[0].Series[0].X) != want || (said == "") != (want == 100) {
			t.Errorf("at rest from %d: %d points are left, want %d; the page says %q", restsAt, len(charts[0].Series[0].X), want, said)
		}
	}
}

func TestBandSaysWhatItLeavesOut(t *testing.T) {
	flight := func(v float64) validate.Trace { return validate.Trace{Time: []float64{0}, X: [][]float64{{v}}} }
	score := &validate.Score{Costs: []float64{1, math.Inf(1), 1}, Traces: &validate.Traces{Samples: []validate.Trace{flight(1), flight(1e9), flight(2)}}}
	if b := (contender{"learned", after, score}).band(stateOf(0)); b.Y[0] != 2 || b.Name != "learned, only the 2 of 3 that are stable" {
		t.Errorf("the band %q reaches %v", b.Name, b.Y)
	}
}

func TestUnstableSamplesKeepTheDistributionShort(t *testing.T) {
	s := distribution("", "", []float64{3, math.Inf(1), 1, 2})
	if last := len(s.X) - 1; s.X[last] != 3 || s.Y[last] != 75 {
		t.Errorf("the curve ends at %v, %v%%; want 3, 75%%", s.X[last], s.Y[last])
	}
}
