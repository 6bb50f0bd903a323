package chart

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var unit = Axis{Min: 0, Max: 1}

func TestPaths(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		Series
		want string
	}{
		"line":     {Series{X: []float64{0, 0.5, 1}, Y: []float64{0, 1, 0.25}}, "M0 1000l500 -1000 500 750"},
		"straight": {Series{X: []float64{0, 0.5, 1}, Y: []float64{0, 0.5, 1}}, "M0 1000l1000 -1000"},
		"gap":      {Series{X: []float64{0, 0.1, 0.2, 0.3, 0.4}, Y: []float64{1, 1, nan, 0, 0}}, "M0 0l100 0M300 1000l100 0"},
		"band":     {Series{Kind: Band, X: []float64{0, 1}, Y: []float64{1, 1}, Low: []float64{0.5, 0}}, "M0 0l1000 0 0 1000 -1000 -500"},
		"level":    {Series{Kind: Level, Y: []float64{0.8}}, "M0 200l1000 0"},
		"upright":  {Series{Kind: Upright, X: []float64{0.8}}, "M800 1000l0 -1000"},
	} {
		if got := (Chart{X: unit, Y: unit, Series: []Series{c.Series}}).Draw().Paths[0].D; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLongLineKeepsItsPeaks(t *testing.T) {
	const n = 1_000_000
	s, rng := Series{X: make([]float64, n), Y: make([]float64, n)}, rand.New(rand.NewPCG(1, 2))
	for i := range n {
		s.X[i], s.Y[i] = float64(i)/n, 0.4+0.2*rng.Float64()
	}
	s.Y[123_457], s.Y[765_431] = 1, 0
	d := Chart{X: unit, Y: unit, Series: []Series{s}}.Draw().Paths[0].D
	steps, y, top, bottom := strings.Fields(strings.NewReplacer("M", "", "l", " ").Replace(d)), 0, side, 0
	for i := 1; i < len(steps); i += 2 {
		dy, _ := strconv.Atoi(steps[i])
		y += dy
		top, bottom = min(top, y), max(bottom, y)
	}
	if top != 0 || bottom != side || len(d) > 6000 {
		t.Errorf("the path runs from %d to %d in %d bytes", top, bottom, len(d))
	}
}

func TestTicks(t *testing.T) {
	for want, a := range map[string]Axis{
		"0 5 10 15 20":           {Min: 0, Max: 20},
		"−0.2 −0.1 0 0.1":        {Min: -0.25, Max: 0.15},
		"2 4 6 8":                {Min: 1.2, Max: 8.5, Log: true},
		"0 50000 100000":         {Min: 0, Max: 1.3e5},
		"1 2 3":                  {Min: 1, Max: 3, Whole: true},
		"1 2 5 10 20":            {Min: 0.7, Max: 25, Log: true},
		"1e−12 1e−9 1e−6 1e−3 1": {Min: 1e-14, Max: 1, Log: true},
		"0 5e5 1.0e6 1.5e6":      {Min: 0, Max: 1.6e6},
	} {
		var texts []string
		for _, tick := range a.fit(nil, nil).ticks() {
			texts = append(texts, tick.text)
		}
		if got := strings.Join(texts, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnyRangeGetsAFewTrueTicks(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		low := rng.NormFloat64() * math.Pow(10, 40*rng.Float64()-20)
		values := []float64{low, low + math.Abs(low)*math.Pow(10, 24*rng.Float64()-16)}
		s := Axis{Log: low > 0 && rng.IntN(2) == 0}.fit([]Series{{X: values}}, func(s Series) [][]float64 { return [][]float64{s.X} })
		ticks := s.ticks()
		if len(ticks) < 2 || len(ticks) > mostTicks+1 {
			t.Fatalf("%v on %+v has ticks %v", values, s, ticks)
		}
		for _, tick := range ticks {
			v, err := strconv.ParseFloat(strings.ReplaceAll(tick.text, "−", "-"), 64)
			if err != nil || math.Abs(s.share(v)-tick.at) > 1e-3 {
				t.Fatalf("%v on %+v has the false tick %v", values, s, tick)
			}
		}
	}
}

func TestLooseSeriesCannotDwarfTheRest(t *testing.T) {
	s := Axis{}.fit([]Series{{Y: []float64{0, 1}}, {Y: []float64{-0.5, 1e9}, Loose: true}, {Y: []float64{-7}, Backdrop: true}},
		func(s Series) [][]float64 { return [][]float64{s.Y} })
	if s.low != -0.625 || s.high != 2.125 {
		t.Errorf("the axis runs from %v to %v, want -0.5 to 2 and 5%% more", s.low, s.high)
	}
}

func TestLanesMergeAndShowBriefIntervals(t *testing.T) {
	got, _ := Lanes(0, 100, [][][2]float64{{{0, 10}, {10, 50}}, {{100, 100}}})
	if want := []string{"M0 0l500 0 0 1000 -500 0", "M997 0l3 0 0 1000 -3 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALevelOutOfViewHasNoKey(t *testing.T) {
	d := Chart{X: unit, Y: unit, Series: []Series{{Name: "near", Kind: Level, Y: []float64{1}}, {Name: "far", Kind: Level, Y: []float64{2}}}}.Draw()
	if len(d.Keys) != 1 || d.Keys[0].Name != "near" {
		t.Errorf("the legend has %v", d.Keys)
	}
}
