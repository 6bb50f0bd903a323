package cli

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// patience is how long a stage runs before it earns a progress bar.
const patience = 400 * time.Millisecond

// bar draws the progress of the current stage on a terminal.
type bar struct {
	mu    sync.Mutex
	stage string
	began time.Time
	drawn *progressbar.ProgressBar
}

func (b *bar) show(stage string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if stage != b.stage {
		b.erase()
		b.stage, b.began = stage, time.Now()
	}
	if b.drawn == nil && time.Since(b.began) > patience && total > 0 {
		b.drawn = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(30))
	}
	if b.drawn != nil {
		_ = b.drawn.Set64(min(done, total)) // a bar that cannot be drawn is no reason to stop
	}
}

func (b *bar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
}

func (b *bar) erase() {
	if b.drawn != nil {
		_ = b.drawn.Finish()
		b.drawn = nil
	}
}
