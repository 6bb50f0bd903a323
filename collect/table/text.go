package table

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/internal/progress"
)

const (
	// chunkBytes of text are parsed at a time. It is also the longest line.
	chunkBytes = 1 << 20
	// maxParsers is as many as one reader and one writer can keep busy.
	maxParsers = 6
)

// decode follows a byte-order mark as [config.Text] does, but passes UTF-8
// through unchecked, which is several times faster.
func decode(f *os.File) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(f, 128<<10), unicode.BOMOverride(transform.Nop))
}

func openText(path string) (*Table, error) {
	f, err := config.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(decode(f), chunkBytes))
	switch {
	case err != nil:
		return nil, err
	case len(bytes.TrimSpace(text)) == 0:
		return nil, fault.Input("%s is empty; export the recording again", path)
	case bytes.IndexByte(text[:bytes.IndexAny(append(text, '\n'), "\r\n")], 0) >= 0: // in the first line
		return nil, fault.Input("%s is not CSV, Parquet, ULog or DataFlash; unpack an archive, or save a spreadsheet as CSV (UTF-8)", path)
	case len(text) == chunkBytes:
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	d, err := sniff(path, text)
	if err != nil {
		return nil, err
	}
	t := &Table{Path: path, Format: "csv", Columns: d.columns}
	above := countLines(text[:d.start])
	t.scan = func(ctx context.Context, picks []int, label int, visit func([][]float64) error) error {
		return t.scanText(ctx, newParser(d, picks, label), above, visit)
	}
	return t, nil
}

func countLines(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// chunk is some whole lines, and what was parsed from them.
type chunk struct {
	text   []byte // with room for pad more
	last   bool
	offset int64 // of the file when it was read

	block       [][]float64
	rows, lines int
	cut         bool   // the file's last row was incomplete
	problem     string // with the row after those lines
	parsed      chan struct{}
}

// scanText reads on one goroutine, parses on several, and visits in order.
func (t *Table) scanText(ctx context.Context, p *parser, line int, visit func([][]float64) error) error {
	f, err := config.Open(t.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	inFlight := 2 + min(runtime.GOMAXPROCS(0), maxParsers)
	free, ordered := make(chan *chunk, inFlight), make(chan *chunk, inFlight)
	for range inFlight {
		free <- &chunk{parsed: make(chan struct{}, 1)}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(ordered)
		return p.split(ctx, f, int(min(2*info.Size()+1, chunkBytes)), free, func(c *chunk) {
			group.Go(func() error { p.parse(c); c.parsed <- struct{}{}; return nil })
			ordered <- c
		})
	})
	group.Go(func() error {
		var view [][]float64
		for c := range ordered {
			if <-c.parsed; c.problem != "" {
				return fault.Input("%s:%d: %s", t.Path, line+c.lines+1, c.problem)
			}
			if view = head(view, c.block, c.rows); c.rows > 0 {
				if err := visit(view); err != nil {
					return err
				}
			}
			if line += c.lines; c.cut {
				t.Notes = []string{"its last row is cut short, and was left out"}
			}
			progress.Report(ctx, "importing", c.offset, info.Size())
			free <- c
		}
		return nil
	})
	return group.Wait()
}

// split cuts the file's data into chunks of whole lines, of at most size bytes.
func (d *dialect) split(ctx context.Context, f *os.File, size int, free chan *chunk, send func(*chunk)) error {
	text := decode(f)
	if _, err := io.CopyN(io.Discard, text, int64(d.start)); err != nil {
		return err
	}
	var rest []byte
	for {
		var c *chunk
		select {
		case c = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.text == nil {
			c.text = make([]byte, size+pad)
		}
		kept := copy(c.text[:size], rest)
		n, err := io.ReadFull(text, c.text[kept:size])
		if c.last = err == io.EOF || err == io.ErrUnexpectedEOF; err != nil && !c.last {
			return err
		}
		c.text = c.text[:kept+n]
		c.offset, _ = f.Seek(0, io.SeekCurrent) // only progress needs it
		whole := len(c.text)
		if !c.last {
			whole = d.wholeLines(c.text)
		}
		rest, c.text = append(rest[:0], c.text[whole:]...), c.text[:whole]
		// With no whole line, parse reports the chunk.
		done := c.last || whole == 0
		if send(c); done {
			return nil
		}
	}
}

// wholeLines returns how much of text is whole lines. A line end inside quotes
// ends no line.
func (d *dialect) wholeLines(text []byte) int {
	text = text[:len(text)-1] // its last byte may be half of a line end
	whole := 0
	if bytes.IndexByte(text, '"') < 0 {
		whole = bytes.LastIndexAny(text, "\r\n") + 1
	} else {
		for i := 0; i < len(text); i++ {
			if _, i = d.cell(text, i); i < len(text) && endsLine(text[i]) {
				whole = i + 1
			}
		}
	}
	if whole == 0 {
		return 0
	}
	return nextLine(text[:len(text)+1], whole-1)
}
