// Package progress carries a progress callback in a context, so that library
// code can say how far it is without knowing about terminals.
package progress

import "context"

// Func receives progress. It may be called from several goroutines.
type Func func(stage string, done, total int64)

type key struct{}

// With returns a context whose reports go to f; nil discards them.
func With(ctx context.Context, f Func) context.Context { return context.WithValue(ctx, key{}, f) }

// Report says that done of total units of the stage are finished.
func Report(ctx context.Context, stage string, done, total int64) {
	if f, _ := ctx.Value(key{}).(Func); f != nil {
		f(stage, done, total)
	}
}
