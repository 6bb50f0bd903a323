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

// Log is a log on disk or in memory. It holds no open file.
type Log struct {
	Path   string
	format format
	size   int64
	data   []byte // of a log in memory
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
	l.format, l.size = formatOf(head), info.Size()
	return l, err
}

func formatOf(head []byte) format {
	for _, f := range formats {
		if f.matches(head[:min(len(head), headSize)]) {
			return f
		}
	}
	return format{}
}

// FromBytes prepares to read a flight log that is held in memory.
func FromBytes(name string, data []byte) (*Log, error) {
	l := &Log{Path: name, format: formatOf(data), size: int64(len(data)), data: data}
	return l, l.check()
}

// Open prepares to read a flight log.
func Open(path string) (*Log, error) {
	l, err := sniff(path)
	if err != nil {
		return nil, err
	}
	return l, l.check()
}

func (l *Log) check() error {
	switch {
	case l.Format() == "":
		return fault.Input("%s is not a PX4 ULog (.ulg) or an ArduPilot DataFlash log (.bin, .log). Use the log from the vehicle's card, unpacked, not a telemetry .tlog; a CSV or Parquet recording needs `collect log --problem`", l.Path)
	case l.size > flightlog.MaxBytes:
		return fault.Input("%s is over the limit of %d GB for one log; use a shorter flight", l.Path, flightlog.MaxBytes>>30)
	}
	return nil
}

// Scan reads the log once, and may be called again. visit may be nil. Every
// scan reads the bytes that the file had when it was opened, even if it grows.
func (l *Log) Scan(ctx context.Context, visit flightlog.Visitor) (*flightlog.Index, error) {
	var in io.Reader = bytes.NewReader(l.data)
	if l.data == nil {
		f, err := config.Open(l.Path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		in = f
	}
	index, err := l.format.scan(ctx, &metered{ctx, io.LimitedReader{R: in, N: l.size}, l.size}, visit)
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
