package plant_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/hindgain/hindgain/collect"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/plant"
	"github.com/hindgain/hindgain/problem"
	"github.com/hindgain/hindgain/validate"
)

const pendulumStep = 0.01 // s

// pendulum stands upside down on a motor.
type pendulum struct{ length, angle, rate float64 }

func (p *pendulum) Start(x []float64)   { p.angle, p.rate = x[0], x[1] }
func (p *pendulum) Measure(x []float64) { x[0], x[1] = p.angle, p.rate }
func (p *pendulum) Step(u []float64) {
	p.rate += pendulumStep * (9.81*math.Sin(p.angle) + u[0]/p.length) / p.length
	p.angle += pendulumStep * p.rate
}

// Collect from a plant of your own, learn a gain, and validate it.
func ExamplePlant() {
	spec, err := problem.Parse("problem.yaml", []byte(`
states: [angle, rate]
inputs: [torque]
cost: {largest: {angle: 0.2, rate: 1, torque: 10}}
baseline: {pid: [{input: torque, state: angle, rate: rate, p: 15, d: 1}]}
`))
	if err != nil {
		log.Fatal(err)
	}
	sim := &plant.Simulator{
		Dt:          pendulumStep,
		Nominal:     plant.FamilyFunc(func(*rand.Rand) plant.Plant { return &pendulum{length: 1} }),
		Varied:      plant.FamilyFunc(func(rng *rand.Rand) plant.Plant { return &pendulum{length: 0.9 + 0.2*rng.Float64()} }),
		Uncertainty: "length within 10%",
	}

	ctx := context.Background()
	flights, err := collect.Sim(spec, sim, 1)
	if err != nil {
		log.Fatal(err)
	}
	gains, err := offpolicy.ADDHP{}.Fit(ctx, spec, flights)
	if err != nil {
		log.Fatal(err)
	}
	report, err := validate.Run(ctx, gains, sim, validate.Options{Samples: 50})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("K = %.0f\n", gains.K[0])
	fmt.Println("passed:", report.Passed)
	// Output:
	// K = [57 14]
	// passed: true
}
