package offpolicy

import (
	"context"
	"slices"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/estimate"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// bellmanMethod is a model-free learner, as the pass over the data sees it.
type bellmanMethod interface {
	// lay returns its regression for the given terms.
	lay(s problem.Spec, terms []controllers.Term) (*bellman, error)
	// solve learns from that regression once it holds the data.
	solve(ctx context.Context, e *evidence, b *bellman) (*controllers.Gains, error)
}

// bellmanLearner is the part that the model-free learners share.
type bellmanLearner[M bellmanMethod] struct{}

// Fit learns the actor and critic.
func (l bellmanLearner[M]) Fit(ctx context.Context, s problem.Spec, src dataset.Source) (*controllers.Gains, error) {
	stats, e, err := l.gather(ctx, s, src)
	if err != nil {
		return nil, err
	}
	return l.fitProducts(ctx, e, stats.Products)
}

// Gather makes Fit's pass over the data, for statistics that can be merged, and
// so may be of use even if they support no fit alone.
func (l bellmanLearner[M]) Gather(ctx context.Context, s problem.Spec, src dataset.Source) (*estimate.Statistics, error) {
	stats, _, err := l.gather(ctx, s, src)
	if stats == nil {
		return nil, err
	}
	return stats, ctx.Err()
}

// FitStatistics is the rest of Fit. The weights may differ from Gather's.
func (l bellmanLearner[M]) FitStatistics(ctx context.Context, s problem.Spec, stats *estimate.Statistics) (*controllers.Gains, error) {
	e, err := examine(ctx, s, stats)
	if err != nil {
		return nil, err
	}
	return l.fitProducts(ctx, e, stats.Products)
}

// gather makes the pass over the data. The rare data that call for other terms
// than the usual ones, such as history, take a second pass. If the moments alone
// refuse the data, it returns the statistics as well as the error.
func (bellmanLearner[M]) gather(ctx context.Context, s problem.Spec, src dataset.Source) (*estimate.Statistics, *evidence, error) {
	var method M
	if err := s.Check(); err != nil {
		return nil, nil, err
	}
	b, err := method.lay(s, usualTerms(s, src.Meta()))
	if err != nil {
		return nil, nil, err
	}
	pass := b.newPass(s, src.Meta())
	stats, err := estimate.Gather(ctx, s, src, pass.add)
	if err != nil {
		return nil, nil, err
	}
	stats.Products = pass.finish()
	e, err := examine(ctx, s, stats)
	if err != nil || slices.Equal(e.terms, b.terms) {
		return stats, e, err
	}
	if b, err = method.lay(s, e.terms); err != nil {
		return stats, nil, err
	}
	pass = b.newPass(s, src.Meta())
	if err := src.Scan(ctx, func(block *dataset.Episode) error { pass.add(block); return nil }); err != nil {
		return nil, nil, err
	}
	stats.Products = pass.finish()
	return stats, e, nil
}

func (bellmanLearner[M]) fitProducts(ctx context.Context, e *evidence, p *estimate.Products) (*controllers.Gains, error) {
	var method M
	b, err := method.lay(e.spec, e.terms)
	if err != nil {
		return nil, err
	}
	if p == nil || p.Layout != b.layout() || !p.Long.Like(b.noFolds()) {
		return nil, fault.Input("not all of these statistics were written by this method for the terms %v; write them again with the same --method, basis and learn section, or use --method addhp", e.terms)
	}
	if b.folds = p.Long; p.Short != nil && b.short(p.Rows) {
		b.folds = p.Short
	}
	return method.solve(ctx, e, b)
}
