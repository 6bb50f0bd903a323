// Package logfile opens a flight log of any format, which it tells by content.
package logfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/flightlog"
	"github.com/hindgain/hindgain/flightlog/dataflash"
	"github.com/hindgain/hindgain/flightlog/ulog"
	"github.com/hindgain/hindgain/internal/config"
	"github.com/hindgain/hindgain/internal/progress"
)

// The names of the formats.
const (
	ULog          = "ulog"
	DataFlash     = "dataflash"
	DataFlashText = "dataflash-text"
)

// headSize is how much of a file decides its format.
const headSize = 16 << 10

type format struct {
	name    string
	matches func(head []byte) bool
	scan    func(context.Context, io.Reader, flightlog.Visitor) (*flightlog.Index, error)
}

var formats = []format{
	{ULog, func(head []byte) bool { return bytes.HasPrefix(head, []byte(ulog.Magic)) }, ulog.Scan},
	{DataFlash, dataflash.IsBinary, dataflash.Scan},
	{DataFlashText, dataflash.IsText, dataflash.ScanText},
}

// Log is a log on disk. It holds no open file.
type Log struct {
	Path   string
	format format
	size   int64
}

// Format returns the name of the log's format.
func (l *Log) Format() string { return l.format.name }

// Sniff returns the name of a file's format, or "" if it is not a flight log.
func Sniff(path string) (string, error) {
	l, err := sniff(path)
	return l.Format(), err
}

func sniff(path string) (*Log, error) {
	l := &Log{Path: path}
	f, err := config.Open(path)
	if err != nil {
		return l, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return l, err
	}
	if !info.Mode().IsRegular() {
		return l, fault.Input("%s is a pipe or a device, and a recording is read more than once; save it to a file first", path)
	}
	head, err := io.ReadAll(io.LimitReader(f, headSize))
	for _, format := range formats {
		if format.matches(head) {
			l.format, l.size = format, info.Size()
			break
		}
	}
	return l, err
}

// Open prepares to read a flight log.
func Open(path string) (*Log, error) {
	l, err := sniff(path)
	switch {
	case err != nil:
		return nil, err
	case l.Format() == "":
		return nil, fault.Input("%s is not a PX4 ULog (.ulg) or an ArduPilot DataFlash log (.bin, .log). Use the log from the vehicle's card, unpacked, not a telemetry .tlog; a CSV or Parquet recording needs `collect log --problem`", path)
	case l.size > flightlog.MaxBytes:
		return nil, fault.Input("%s is over the limit of %d GB for one log; use a shorter flight", path, flightlog.MaxBytes>>30)
	}
	return l, nil
}

// Scan reads the log once, and may be called again. visit may be nil. Every
// scan reads the bytes that the file had when it was opened, even if it grows.
func (l *Log) Scan(ctx context.Context, visit flightlog.Visitor) (*flightlog.Index, error) {
	f, err := config.Open(l.Path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	index, err := l.format.scan(ctx, &metered{ctx, io.LimitedReader{R: f, N: l.size}, l.size}, visit)
	if errors.Is(err, fault.ErrInput) {
		err = fmt.Errorf("%s: %w", l.Path, err)
	}
	return index, err
}

// metered reports progress as it is read.
type metered struct {
	ctx  context.Context
	in   io.LimitedReader
	size int64
}

func (m *metered) Read(b []byte) (int, error) {
	n, err := m.in.Read(b)
	progress.Report(m.ctx, "reading the log", m.size-m.in.N, m.size)
	return n, err
}
