package robust

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/progress"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/problem"
)

const (
	leastModels = 10
	// The first probed episodes are searched for hidden dynamics, each up to
	// probedRows. The family is refused once suspicious of them show any.
	probed, probedRows, suspicious = 16, 40_000, 3
	// doubtful is how many times noise alone a model may miss by.
	doubtful = 1.4
	// rowsPerSignal is how long an episode must be for that search to be reliable.
	rowsPerSignal = 45
)

// identified is one episode's plant.
type identified struct {
	problem.Model
	rest []float64       // the input that holds it still; nil for zero
	twin estimate.System // another model that fits the episode as well
}

// identify returns a model per episode in random order, or a random choice of
// them if there are more than can be used.
func identify(ctx context.Context, s problem.Spec, src dataset.Source, seed uint64) (family []identified, fit *controllers.Fit, err error) {
	if err := checkNothingHidden(ctx, s, src); err != nil {
		return nil, nil, err
	}
	fit = new(controllers.Fit)
	rng := stream.New(seed, "robust split", 0)
	episodes, err := estimate.Episodes(ctx, s, src, func(f *estimate.Fit) {
		fit.Episodes, fit.Rows = fit.Episodes+1, fit.Rows+f.Summary.Rows
		progress.Report(ctx, "identifying", fit.Rows, src.Meta().Rows)
		// A shuffle from the inside out, of which only the front is kept.
		at := rng.IntN(fit.Episodes)
		if len(family) < mostModels+mostHeldOut {
			family = append(family, identified{})
			family[len(family)-1] = family[at]
		}
		if at < len(family) {
			family[at] = identified{f.Model(), f.Rest, f.Draw("robust", fit.Episodes)}
		}
	})
	switch {
	case err != nil:
		return nil, nil, err
	case fit.Episodes < episodes/2:
		return nil, nil, fault.Data("only %d of %d episodes determine a model, too few to stand for the family; record longer episodes, with more exploration", fit.Episodes, episodes)
	case fit.Episodes < leastModels:
		return nil, nil, fault.Data("only %d episodes determine a model, and robust needs %d or more; record more, each on another vehicle or draw (collect.vary)", fit.Episodes, leastModels)
	case fit.Episodes < episodes:
		fit.Notes = append(fit.Notes, fmt.Sprintf("%d of %d episodes did not determine a model, and are in neither the design nor the held-out models.", episodes-fit.Episodes, episodes))
	}
	return family, fit, nil
}

// checkNothingHidden refuses episodes that a model without history does not
// explain. The design would trust such models, and so would validation on the
// held-out ones, while a delay of a few steps can undo a gain this strong.
func checkNothingHidden(ctx context.Context, s problem.Spec, src dataset.Source) error {
	if s.Learn.Order != nil && s.Learn.Delay != nil {
		return nil
	}
	first, err := dataset.Load(ctx, head{src})
	if err != nil {
		return err
	}
	const skip = "learn: {order: 0, delay: 0} skips this check; then validate with --plant"
	hidden, short, needed := 0, 0, max(400, rowsPerSignal*(len(s.States)+len(s.Inputs)))
	for _, e := range first.Episodes {
		f, err := estimate.Identify(ctx, s, &dataset.Memory{Info: first.Info, Episodes: []*dataset.Episode{e}})
		switch {
		case err != nil: // an episode that determines no model is evidence of nothing
		case len(f.Hidden) > 0 || f.Doubt > doubtful:
			hidden++
		case e.Len() < needed && !exact(f.System, e):
			short++
		}
		if hidden == suspicious {
			return fault.Data("the episodes show delay, lag or other dynamics that the states leave out, and robust designs on the states alone. Record the actuators as states, or use --method addhp. %s", skip)
		}
		if short > len(first.Episodes)/2 {
			return fault.Data("the episodes are too short to tell noise from a hidden delay, lag or other dynamics; record %d steps or more in each. %s", needed, skip)
		}
	}
	return ctx.Err()
}

// exact says whether a model without hidden states misses no state's steps by
// more than a thousandth, which leaves nothing room to hide.
func exact(model estimate.System, e *dataset.Episode) bool {
	steps, miss := e.Len(), make([]float64, e.Len())
	for i, x := range e.X {
		floats.AddConst(model.Offset[i], floats.ScaleTo(miss, -1, x[1:]))
		for j, column := range e.X {
			floats.AddScaled(miss, model.A.At(i, j), column[:steps])
		}
		for j, column := range e.U {
			floats.AddScaled(miss, model.B.At(i, j), column)
		}
		if floats.Norm(miss, 2) > 1e-3*floats.Distance(x[1:], x[:steps], 2) {
			return false
		}
	}
	return true
}

// head is the part of a source that is probed.
type head struct{ dataset.Source }

func (h head) Scan(ctx context.Context, visit func(*dataset.Episode) error) error {
	enough, episodes, rows := errors.New("enough"), 0, 0
	err := h.Source.Scan(ctx, func(block *dataset.Episode) error {
		if !block.Continues {
			episodes, rows = episodes+1, 0
		}
		if episodes > probed {
			return enough
		}
		if rows += block.Len(); rows > probedRows {
			return nil
		}
		return visit(block)
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}
