// Package pipeline runs the stages on files, as the commands do: it holds the
// table of methods, and replaces each output whole or not at all.
package pipeline

import (
	"context"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/problem"
)

// A Learner sees the problem and the data, never the plant. Its gains carry
// their history and the reason that learning stopped.
type Learner interface {
	Fit(context.Context, problem.Spec, dataset.Source) (*controllers.Gains, error)
}
