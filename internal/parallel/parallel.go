// Package parallel runs numbered, independent jobs on all cores.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/hindgain/hindgain/internal/progress"
)

// For calls job(0) to job(n-1) and returns the first error. It reports
// progress under stage, unless that is empty.
func For(ctx context.Context, stage string, n int, job func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next, done atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := job(int(i - 1)); err != nil {
					return err
				}
				if stage != "" {
					progress.Report(ctx, stage, done.Add(1), int64(n))
				}
			}
			return nil
		})
	}
	return group.Wait()
}
