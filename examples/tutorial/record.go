// Command tutorial writes rig.csv, the tutorial's recording. It simulates a beam
// that two propellers balance on a pivot, flown by a sluggish PD controller with
// a random dither, and logs it as a small data logger would.
package main

//go:generate sh -c "go run . > rig.csv"

import (
	"fmt"
	"math"
	"math/rand/v2"
)

const (
	dt, seconds = 0.02, 60
	degree      = math.Pi / 180

	// The beam is top-heavy, so it falls over if left alone.
	authority = 30.0 // rad/s² per unit of right minus left
	toppling  = 4.0  // 1/s²
	friction  = 0.5  // 1/s
	hover     = 0.5  // each motor's share of full thrust
)

func main() {
	rng := rand.New(rand.NewPCG(1, 1))
	var angle, rate, dither float64
	fmt.Println("time (ms),angle (deg),gyro (deg/s),left,right,dither")
	for k := range int(seconds / dt) {
		seenAngle, seenRate := angle+0.02*degree*rng.NormFloat64(), rate+0.1*degree*rng.NormFloat64()
		dither = 0.8*dither + 0.02*rng.NormFloat64()
		torque := -0.4*seenAngle - 0.06*seenRate + dither
		fmt.Printf("%.0f,%.3f,%.2f,%.4f,%.4f,%.4f\n", float64(k)*dt*1000, seenAngle/degree, seenRate/degree, hover-torque/2, hover+torque/2, dither)
		const substeps = 20
		draught := 0.02 * rng.NormFloat64()
		for range substeps {
			rate += dt / substeps * (authority*torque + toppling*math.Sin(angle) - friction*rate + draught)
			angle += dt / substeps * rate
		}
	}
}
