package offpolicy

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/numeric/lti"
)

// improvement is one round of a learner: it evaluates the actor k, and returns
// a better one with the critic's weights.
type improvement func(k *mat.Dense) (next *mat.Dense, critic []float64, err error)

// Iteration limits. Policy iteration converges quadratically; value iteration
// only as fast as the slowest closed-loop pole decays.
const (
	policyRounds = 200
	valueRounds  = 2_000_000
)

// iterate improves k until it stops changing, and records the history in fit.
func iterate(ctx context.Context, fit *controllers.Fit, k *mat.Dense, rounds int, improve improvement) (*mat.Dense, error) {
	// Roundoff in an ill-conditioned regression can keep the change above
	// converged. One that has stopped shrinking below settled, or long ago below
	// rough, is as good as it gets.
	const converged, settled, rough = 1e-13, 1e-7, 1e-4
	patience := 2
	if rounds > policyRounds {
		patience = 2000
	}
	fit.History = nil
	least, leastAt, record := math.Inf(1), 0, 1
	for round := 1; round <= rounds; round++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next, critic, err := improve(k)
		if err != nil {
			return nil, err
		}
		change := lti.Distance(next, k)
		if k = next; math.IsNaN(change) {
			break
		}
		// Value iteration's first sweeps leave the actor at zero.
		moved := mat.Norm(k, 2) > 0 || round > patience
		if change < least && moved {
			least, leastAt = change, round
		}
		stalled := least < settled && round >= leastAt+patience || least < rough && round >= leastAt+10*patience
		done := moved && (change < converged || stalled)
		if round >= record || done {
			fit.History = append(fit.History, controllers.Iterate{Step: round, Change: change, Actor: mat.DenseCopyOf(k).RawMatrix().Data, Critic: slices.Clone(critic)})
			record = round + 1 + round/12
		}
		if done {
			fit.Iterations, fit.Converged, fit.Stop = round, true, fmt.Sprintf("the actor changed by %.0e", change)
			return k, nil
		}
	}
	return nil, fault.Data("learning did not converge: the data are too noisy, or no gain can stabilise the plant. Record with more exploration; of the methods, addhp needs the least")
}
