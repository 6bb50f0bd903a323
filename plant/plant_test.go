package plant

import (
	"errors"
	"io/fs"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/data"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
	"github.com/hindgain/hindgain/problem"
)

const (
	scalarProblem = "states: [x]\ninputs: [u]\ncost: {Q: [1], R: [1]}\n"
	pairProblem   = "states: [p, v]\ninputs: [u]\ncost: {Q: [1, 1], R: [1]}\n"
	// passThrough's state is the last input that reached it.
	passThrough = "time: discrete\ndt: 0.1\nA: [[0]]\nB: [[1]]\n"
	still       = "time: discrete\ndt: 0.1\nA: [[1]]\nB: [[0]]\n"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func spec(text string) problem.Spec { return must(problem.Parse("problem.yaml", []byte(text))) }

func simulator(problemText, plantText string) *Simulator {
	return must(Parse("plant.yaml", []byte(plantText), spec(problemText)))
}

func exampleText(name, file string) string {
	return string(must(data.Examples.ReadFile(name + "/" + file + ".yaml")))
}

func example(name string) (problem.Spec, *Simulator) {
	text := exampleText(name, "problem")
	return spec(text), simulator(text, exampleText(name, "plant"))
}

// respond starts p at x and returns its first state's reading after each input.
func respond(p Plant, x []float64, inputs ...float64) (readings []float64) {
	p.Start(x)
	for _, u := range inputs {
		p.Step([]float64{u})
		p.Measure(x)
		readings = append(readings, x[0])
	}
	return readings
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.10g, want %.10g within %g", what, got, want, tolerance)
	}
}

func TestResponses(t *testing.T) {
	// The mean over a step of a lag's response from rest, with lag = dt.
	first, second := math.Exp(-1), 1-math.Exp(-1)*(1-math.Exp(-1))
	for _, c := range []struct {
		name, problem, plant string
		x, inputs, want      []float64
	}{
		{"discrete", scalarProblem, "time: discrete\ndt: 1\nA: [[0.5]]\nB: [[2]]", []float64{4}, []float64{1, 0}, []float64{4, 2}},
		{"continuous decay", scalarProblem, "time: continuous\ndt: 1\nA: [[-1]]\nB: [[1]]", []float64{3}, []float64{1, 1}, []float64{1 + 2/math.E, 1 + 2/math.E/math.E}},
		{"continuous mass", pairProblem, "time: continuous\ndt: 1\nA: [[0, 1], [0, 0]]\nB: [[0], [1]]", []float64{0, 0}, []float64{2, 2, 2}, []float64{1, 4, 9}},
		{"named in another order", pairProblem, "time: continuous\ndt: 1\nstates: [V, P]\nA: [[0, 0], [1, 0]]\nB: [[1], [0]]", []float64{0, 0}, []float64{2, 2}, []float64{1, 4}},
		{"hidden state", scalarProblem, "time: discrete\ndt: 1\nstates: [h, x]\nA: [[0, 0], [1, 0]]\nB: [[1], [0]]", []float64{0}, []float64{5, 0}, []float64{0, 5}},
		{"size limit", scalarProblem, passThrough + "limits: {min: -1, max: 2}", []float64{0}, []float64{5, -5, 0.5}, []float64{2, -1, 0.5}},
		{"rate limit", scalarProblem, passThrough + "limits: {rate: 10}", []float64{0}, []float64{5, 5, -5}, []float64{1, 2, 1}},
		{"delay", scalarProblem, passThrough + "delay: 2", []float64{0}, []float64{1, 2, 3, 4}, []float64{0, 0, 1, 2}},
		{"lag", scalarProblem, passThrough + "lag: 0.1", []float64{0}, []float64{1, 1}, []float64{first, second}},
		{"delay and lag", scalarProblem, passThrough + "lag: 0.1\ndelay: 1", []float64{0}, []float64{1, 1, 1}, []float64{0, first, second}},
		{"trim", scalarProblem, passThrough + "trim: 3", []float64{0}, []float64{3, 4}, []float64{0, 1}},
		{"bias", scalarProblem, passThrough + "noise: {bias: 0.5}", []float64{0}, []float64{1}, []float64{1.5}},
	} {
		got := respond(simulator(c.problem, c.plant).Nominal.Draw(seeded(1)), c.x, c.inputs...)
		if !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s: readings %v, want %v", c.name, got, c.want)
		}
	}
}

func TestLinearStepAtEverySize(t *testing.T) {
	rng := seeded(1)
	random := func(n int) []float64 { return scatter(slices.Repeat([]float64{1}, n), rng) }
	for n := 1; n <= 9; n++ {
		a, b, offset, x, u := mat.NewDense(n, n, random(n*n)), mat.NewDense(n, 2, random(2*n)), random(n), random(n), random(2)
		got := make([]float64, n)
		newLinear(a, b, offset, 0).advance(got, x, u)
		for i := range n {
			near(t, "a row", got[i], offset[i]+floats.Dot(a.RawRowView(i), x)+floats.Dot(b.RawRowView(i), u), 1e-13)
		}
	}
}

func TestLinearisationIncludesDelayAndLag(t *testing.T) {
	p := simulator(scalarProblem, "time: continuous\ndt: 0.1\nA: [[-1]]\nB: [[2]]\nlag: 0.3\ndelay: 2").Nominal.Draw(seeded(1))
	a, b := p.(Linearisable).Linearise()
	x := b
	for _, got := range respond(p, []float64{0}, 1, 0, 0, 0, 0, 0) {
		near(t, "the impulse response", got, x.At(0, 0), 1e-12)
		x = lti.Product(a, x)
	}
}

func TestNoise(t *testing.T) {
	const steps = 40_000
	readings := func(noise string) []float64 {
		return respond(simulator(scalarProblem, noise).Nominal.Draw(seeded(2)), []float64{10}, make([]float64, steps)...)
	}
	for _, c := range []struct {
		name, plant           string
		mean, deviation, pole float64
	}{
		{"white", still + "noise: {sensor: 0.5}", 10, 0.5, 0},
		{"coloured", still + "noise: {sensor: 0.5, sensor_pole: 0.8}", 10, 0.5, 0.8},
		{"relative", still + "noise: {relative: 0.3}", 10, 1, 0},
		{"process", "time: discrete\ndt: 1\nA: [[0.6]]\nB: [[0]]\nnoise: {process: 0.8}", 0, 1, 0.6},
	} {
		x := readings(c.plant)
		mean, deviation := stat.MeanStdDev(x, nil)
		near(t, c.name+" mean", mean, c.mean, 0.04)
		near(t, c.name+" deviation", deviation, c.deviation, 0.02)
		near(t, c.name+" correlation", stat.Correlation(x[1:], x[:steps-1], nil), c.pole, 0.02)
	}
	near(t, "the largest relative reading", floats.Max(readings(still+"noise: {relative: 0.3}")), 13, 1e-12)
}

func TestHeldOutSensorNoiseSparesTheNominalPlant(t *testing.T) {
	sim := simulator(scalarProblem, still+"uncertainty: {sensor: 0.5}")
	deviation := func(f Family) float64 {
		return stat.StdDev(respond(f.Draw(seeded(1)), []float64{0}, make([]float64, 10_000)...), nil)
	}
	near(t, "nominal", deviation(sim.Nominal), 0, 0)
	near(t, "held out", deviation(sim.Varied), 0.5, 0.02)
	if sim.Nominal.Draw(seeded(1)).(Linearisable).Ideal() {
		t.Error("the plant calls itself ideal, so validation would leave the noise out")
	}
}

func TestUncertaintyScalesTheChangeOfState(t *testing.T) {
	for distribution, deviation := range map[string]float64{"uniform": 0.5 / math.Sqrt(3), "normal": 0.5 / 3} {
		sim := simulator(scalarProblem, "time: discrete\ndt: 1\nA: [[0.9]]\nB: [[2]]\nuncertainty: {dynamics: 0.5, input: 0.5, distribution: "+distribution+"}")
		var errorsA, errorsB []float64
		for rng := seeded(3); len(errorsA) < 10_000; {
			a, b := sim.Varied.Draw(rng).(Linearisable).Linearise()
			errorsA, errorsB = append(errorsA, (a.At(0, 0)-1)/-0.1-1), append(errorsB, b.At(0, 0)/2-1)
		}
		for _, e := range [][]float64{errorsA, errorsB} {
			near(t, distribution+" deviation", stat.StdDev(e, nil), deviation, 0.01)
			near(t, distribution+" bound", floats.Norm(e, math.Inf(1)), 0.4995, 0.00051)
		}
		near(t, distribution+" correlation", stat.Correlation(errorsA, errorsB, nil), 0, 0.04)
	}
}

func TestExplorationHasItsSizeAndBand(t *testing.T) {
	const steps, dt = 20_000, 0.01
	// The RMS step over the RMS is 2·sin(πf·dt) for a tone, and √(2 - 2·pole) for noise.
	for explore, roughness := range map[string][2]float64{
		"kind: coloured, pole: 0.5": {0.98, 1.02},
		"kind: sines, hz: [2, 4]":   {0.125, 0.251},
		"kind: chirp, hz: [2, 4]":   {0.125, 0.251},
	} {
		s := spec("states: [x]\ninputs: [a, b]\ncost: {Q: [1], R: [1, 1]}\ncollect: {seconds: 200, explore: {size: [1, 3], " + explore + "}}")
		next, dither := exploration(s, dt, seeded(4)), make([]float64, 2)
		var a, b []float64
		for range steps {
			next(dither)
			a, b = append(a, dither[0]), append(b, dither[1])
		}
		near(t, explore+": first size", stat.StdDev(a, nil), 1, 0.06)
		near(t, explore+": second size", stat.StdDev(b, nil), 3, 0.18)
		near(t, explore+": correlation", stat.Correlation(a, b, nil), 0, 0.1)
		near(t, explore+": roughness", floats.Distance(a[1:], a[:steps-1], 2)/floats.Norm(a, 2), (roughness[0]+roughness[1])/2, (roughness[1]-roughness[0])/2)
	}
	if exploration(spec(scalarProblem+"collect: {explore: {kind: none}}"), dt, seeded(4)) != nil {
		t.Error("kind none explores")
	}
}

func TestFlightRecordsTheLimitedInputAndStopsARunaway(t *testing.T) {
	text := scalarProblem + "limits: {max: 0.1}\ncollect: {seconds: 10, explore: {size: 5}}"
	fly := func(plant string) (rows int, largest float64, finished bool) {
		s := spec(text)
		finished = TrainingFlight(s, 0.1, controllers.Baseline(s, 0.1, s.Limits), seeded(5)).Fly(simulator(text, plant).Nominal.Draw(seeded(5)), func(row *Sample) bool {
			rows, largest = rows+1, max(largest, floats.Norm(row.U, 1))
			return true
		})
		return rows, largest, finished
	}
	if rows, largest, finished := fly(passThrough); rows != 101 || largest != 0.1 || !finished {
		t.Errorf("%d rows, largest input %g, finished %v; want 101, 0.1, true", rows, largest, finished)
	}
	if rows, _, finished := fly("time: discrete\ndt: 0.1\nA: [[10]]\nB: [[1]]"); finished || rows > 20 {
		t.Errorf("a runaway flew %d rows, finished %v", rows, finished)
	}
}

// The flexible-wing paper's Table 1 prints four decimals of matrices that are
// themselves rounded.
func TestWingsHaveThePublishedOpenLoopPoles(t *testing.T) {
	for name, published := range map[string][][2]float64{
		"wing-longitudinal": {{0.9394, 0}, {0.9950, 0.0431}, {0.9954, 0}, {0.9994, 0.0084}},
		"wing-lateral":      {{0.7687, 0}, {0.9945, 0.0120}, {0.9971, 0.0539}, {1, 0.0036}, {1.0016, 0}},
	} {
		for _, name := range []string{name, name + "-robust"} {
			_, sim := example(name)
			a, _ := sim.Nominal.Draw(seeded(1)).(Linearisable).Linearise()
			for _, polar := range published {
				want := cmplx.Rect(polar[0], polar[1])
				if !slices.ContainsFunc(lti.Poles(a), func(p complex128) bool { return cmplx.Abs(p-want) < 3e-4 }) {
					t.Errorf("%s has no pole within 3e-4 of %.4f: %.4f", name, want, lti.Poles(a))
				}
			}
		}
	}
}

func TestBadPlantFilesNameTheirKey(t *testing.T) {
	attitude := exampleText("quadrotor-attitude", "problem")
	for _, c := range []struct{ problem, plant, want string }{
		{scalarProblem, "time: discrete\nA: [[1]]\nB: [[1]]", "dt"},
		{scalarProblem, "dt: 1\nA: [[1]]\nB: [[1]]", "time: continuous"},
		{scalarProblem, "time: discrete\ndt: 1\nA: [[1]]\nB: [[1, 2]]", "B[0]"},
		{scalarProblem, still + "states: [y]", `lacks the problem's "x"`},
		{scalarProblem, still + "delay: -1", "delay"},
		{scalarProblem, still + "noise: {sensor: [1, 2]}", "noise.sensor"},
		{scalarProblem, still + "uncertainty: {wind: 1}", "kind: quadrotor"},
		{scalarProblem, still + "parameters: {mass: 1}", "parameters"},
		{scalarProblem, "kind: glider\ndt: 1", "glider"},
		{scalarProblem, "kind: quadrotor\ndt: 0.01", "rename the problem's signals"},
		{attitude, "kind: quadrotor\ndt: 0.001\nparameters: {jx: 0}", "parameters.jx"},
		{attitude, "kind: quadrotor\ndt: 0.001\nparameters: {ix: 1}", "parameters.ix"},
		{attitude, "kind: quadrotor\ndt: 0.001\nA: [[1]]", "takes no A"},
		{attitude, "kind: quadrotor\ndt: 0.0025", "attitude loop's step"},
		{attitude, "kind: quadrotor\ndt: 0.001\nuncertainty: {inertia: 1}", "uncertainty.inertia"},
	} {
		_, err := Parse("plant.yaml", []byte(c.plant), spec(c.problem))
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want an input error naming %q", c.plant, err, c.want)
		}
	}
}

// FuzzPlantFile binds a plant file to one of the examples' problems and, if it
// is accepted, flies and linearises it.
func FuzzPlantFile(f *testing.F) {
	specs := []problem.Spec{spec(scalarProblem)}
	f.Add(uint8(0), []byte(passThrough+"lag: 0.1\ndelay: 2\ntrim: 1\nlimits: {max: 1, rate: 2}\nnoise: {sensor: 1, sensor_pole: 0.5, bias: 1, relative: 0.1, process: 1}"))
	for _, file := range must(fs.Glob(data.Examples, "*/plant.yaml")) {
		f.Add(uint8(len(specs)), []byte(exampleText(path.Dir(file), "plant")))
		specs = append(specs, spec(exampleText(path.Dir(file), "problem")))
	}
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		s := specs[int(which)%len(specs)]
		sim, err := Parse("plant.yaml", text, s)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatalf("not an input error: %v", err)
			}
			return
		}
		p := sim.Sample(0, seeded(1))
		flight := TrainingFlight(s, sim.Dt, controllers.Baseline(s, sim.Dt, s.Limits), seeded(1))
		flight.Steps = 5
		flight.Fly(p, func(row *Sample) bool {
			if floats.HasNaN(row.X) {
				t.Fatal("a flight showed NaN")
			}
			return true
		})
		if l, ok := p.(Linearisable); ok && len(p.(Observable).State()) < 100 {
			l.Linearise()
		}
	})
}

func BenchmarkFlight(b *testing.B) {
	for _, name := range []string{"wing-longitudinal", "wing-lateral", "quadrotor-attitude", "quadrotor-position"} {
		b.Run(name, func(b *testing.B) {
			s, sim := example(name)
			rng := seeded(1)
			for b.Loop() {
				TaskFlight(s, sim.Dt, controllers.Baseline(s, sim.Dt, s.Limits), rng).Fly(sim.Varied.Draw(rng), func(*Sample) bool { return true })
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*s.TaskSteps(sim.Dt)), "ns/step")
		})
	}
}
