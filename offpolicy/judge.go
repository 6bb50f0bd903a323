package offpolicy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lsq"
	"github.com/hindgain/hindgain/problem"
)

const (
	// designDraws of the model judge a gain. All must be stable under it.
	designDraws = 40
	// mostExcess is the share by which a gain's cost may exceed the least: on
	// the model, and on the median draw.
	mostExcess = 0.25
	// mostOnRival is the same for a model of another form that fits as well.
	mostOnRival = 1
	// leastCaptured is the share of the response that an imperfect model must account for.
	leastCaptured = 0.8
)

// judge refuses a gain that the evidence calls unstable or badly determined,
// and otherwise returns each entry's RMS distance from the draws' best gains, and the likely excess cost.
func (e *evidence) judge(method string, k *mat.Dense) (std *mat.Dense, likely float64, err error) {
	if share := e.witness.Captured; !e.witness.Explains() && share < leastCaptured {
		return nil, 0, e.errUnexplained(fmt.Sprintf("the closest accounts for only %.0f%% of the response to the excitation", 100*max(0, share)))
	}
	best, err := e.optimum()
	if err != nil {
		return nil, 0, e.errUncontrollable()
	}
	if !e.stabilises(best) {
		return nil, 0, fault.Data("with cost.discount %g the best gain leaves the loop unstable, because the cost ignores whatever grows slower than the discount; lower it", e.spec.Cost.Discount)
	}
	nominal := e.regulator(e.a, e.b)
	if excess := e.excess(nominal, k, best); !e.stabilises(k) || excess > mostExcess {
		verdict := "unstable"
		if e.stabilises(k) {
			verdict = fmt.Sprintf("%.0f%% costlier than the best", 100*excess)
		}
		return nil, 0, fault.Data("a linear fit to the same data calls %s's gain %s: the data are too noisy or too few for this method. Use --method addhp, or record with more exploration", method, verdict)
	}
	for _, rival := range e.model.Rivals {
		if excess, known := e.excessOn(rival, k); known && excess > mostOnRival {
			if e.witness.Explains() {
				return nil, 0, e.errUndetermined("they cannot rule out a delay or lag that would spoil it")
			}
			return nil, 0, e.errUnexplained("those that come closest disagree about the gain")
		}
	}
	var optima []*mat.Dense
	var excesses []float64
	for i := range designDraws {
		a, b := e.dynamics(e.model.Draw("design", i))
		r := e.regulator(a, b)
		// A round of policy iteration is a Newton step to the draw's own optimum.
		own, _, err := r.improve(best)
		if err != nil || !e.stable(a, b, k) {
			return nil, 0, e.errUndetermined("a model that fits them equally well is unstable under it")
		}
		optima, excesses = append(optima, own), append(excesses, e.excess(r, k, own))
	}
	slices.Sort(excesses)
	excess := max(0, excesses[designDraws/2])
	if excess > mostExcess {
		return nil, 0, e.errUndetermined(fmt.Sprintf("on models that fit them equally well it costs %.0f%% more than the best", 100*excess))
	}
	return lsq.Scatter(optima, k, 1.0/designDraws), excess, nil
}

// excess returns the share by which k costs more than best, from a first error
// (or, if that is worse, a first reference) of 1/√Qᵢᵢ in each weighted state.
func (e *evidence) excess(r regulator, k, best *mat.Dense) float64 {
	p, err := r.evaluate(k)
	least, err2 := r.evaluate(best)
	if err != nil || err2 != nil {
		return math.Inf(1)
	}
	var cost, bound [2]float64
	for i, name := range e.spec.States {
		for kind, of := range []string{controllers.OfError, controllers.OfRef} {
			if start, weight := e.steady(of, name), e.spec.Cost.Q[i][i]; weight > 0 {
				cost[kind] += mat.Inner(start, p, start) / weight
				bound[kind] += mat.Inner(start, least, start) / weight
			}
		}
	}
	return max(cost[0]/bound[0], (cost[0]+cost[1])/(bound[0]+bound[1])) - 1
}

// steady returns the s in which one signal is 1 at every lag.
func (e *evidence) steady(of, signal string) *mat.VecDense {
	s := mat.NewVecDense(len(e.terms), nil)
	for at, t := range e.terms {
		if t.Of == of && t.Signal == signal {
			s.SetVec(at, 1)
		}
	}
	return s
}

func (e *evidence) errUncontrollable() error {
	return fault.Data("the data show a mode that does not decay, and that no input moves or no weight in cost.Q sees. Check the problem's signals and weights; if they are right, the signals that most lack excitation are %s", e.leastExcited())
}

func (e *evidence) errUndetermined(why string) error {
	return fault.Data("the data leave the gain badly determined: %s. The signals that most lack excitation are %s; record for longer, with more exploration on every input", why, e.leastExcited())
}

func (e *evidence) errUnexplained(why string) error {
	return fault.Data("no linear model explains these data (misfit %.3g, where 1 is noise alone), and %s. Add any state that was left out, cut stretches where the plant is not free to move (log.ranges), or record with exploration on every input; the signals that most lack excitation are %s",
		e.model.Doubt*e.model.Doubt, why, e.leastExcited())
}

// leastExcited names the input and the state with the least variation of their own.
func (e *evidence) leastExcited() string {
	var names []string
	for _, signals := range [][]string{e.spec.Inputs, e.spec.States} {
		among := slices.DeleteFunc(slices.Clone(e.fit.Excitation), func(x controllers.Excitation) bool { return problem.Index(signals, x.Signal) < 0 })
		names = append(names, slices.MinFunc(among, func(x, y controllers.Excitation) int { return cmp.Compare(x.Independent, y.Independent) }).Signal)
	}
	return strings.Join(names, " and ")
}
