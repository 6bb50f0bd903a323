package estimate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
)

// leastIndependent is the share of a signal that must be its own. Sums of
// squares hold its square, so this leaves about five digits.
const leastIndependent = 3e-6

const explore = "Record again with independent exploration noise added to every input"

// excitation measures each signal, and refuses data in which any is constant or
// follows from the others.
func (st *Statistics) excitation() ([]controllers.Excitation, error) {
	names := slices.Concat(st.Meta.States, st.Meta.Inputs)
	if need := int64(2 * (len(names) + 1)); st.rows < need {
		return nil, fault.Data("these signals lack excitation: %s. The data have %d transitions, and a fit needs at least %d; record for longer", strings.Join(names, ", "), st.rows, need)
	}
	var all []controllers.Excitation
	var constant, dependent []string
	for i, name := range names {
		_, own := lsq.Explain(st.raw, i, allBut(len(names)+1, i))
		all = append(all, controllers.Excitation{Signal: name, RMS: st.rms(i), Independent: own})
		if _, moving := lsq.Explain(st.raw, i, []int{len(names)}); !(moving > leastIndependent) {
			constant = append(constant, name)
		} else if !(own > leastIndependent) {
			dependent = append(dependent, name)
		}
	}
	var causes []string
	if constant != nil {
		causes = append(causes, fmt.Sprintf("%s (constant)", strings.Join(constant, ", ")))
	}
	if dependent != nil {
		causes = append(causes, fmt.Sprintf("%s (each follows from the others, as under feedback with no exploration)", strings.Join(dependent, ", ")))
	}
	if causes != nil {
		return nil, fault.Data("these signals lack excitation: %s. %s", strings.Join(causes, "; "), explore)
	}
	return all, nil
}

func (st *Statistics) rms(signal int) float64 {
	return math.Sqrt(st.raw.At(signal, signal) / float64(st.rows))
}

func allBut(count, i int) []int { return slices.Delete(lsq.Span(0, count), i, i+1) }

// checkAboveNoise refuses an input whose own part is, in every band, no more
// than the sensor noise on the states that explain the rest. Noise then passes
// for exploration, and a fit would learn the inverse of the controller.
func (f *Fit) checkAboveNoise(r lsq.Regression) error {
	st := f.stats
	if st.dithered {
		return nil
	}
	if f.structure.plain() {
		r = st.plain.regression(f.structure, -1, false)
	}
	// In the fastest band, the residual is nearly the sensor noise itself.
	noise := r.Noise(f.solution.Coefficients)[0].Gram
	n, size := st.plain.n, st.plain.one()+1
	var lacking []string
	for j, name := range st.Meta.Inputs {
		others := allBut(size, n+j)
		coefficients, _ := lsq.Explain(st.raw, n+j, others)
		passed := 0.0
		for i, c := range coefficients[:n] {
			passed += c * c * noise.At(i, i)
		}
		weights := slices.Insert(coefficients, n+j, -1)
		above := false
		for b, band := range st.plain.folds[0] {
			own := 0.0
			for p, v := range weights {
				for q, w := range weights {
					own += v * w * band.Gram.At(p, q)
				}
			}
			// The margin covers the scatter of a band with few rows.
			above = above || band.Rows > 0 && own > (2*band.Rows+16)*passed*lsq.WhiteGain(b, sensorPole)
		}
		if !above || st.unexplored {
			lacking = append(lacking, name)
		}
	}
	if lacking != nil {
		return fault.Data("these signals lack excitation: %s (nothing moves them but feedback and sensor noise). %s", strings.Join(lacking, ", "), explore)
	}
	return nil
}
