package config

import (
	"bytes"
	"encoding/json"
	"io"
)

// WriteJSON writes v indented, but with each list of numbers on one line, so
// that a matrix reads as rows.
func WriteJSON(w io.Writer, v any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	out := make([]byte, 0, text.Len())
	joining := false
	for line := range bytes.Lines(text.Bytes()) {
		line = line[:len(line)-1]
		bare := bytes.TrimLeft(line, " ")
		number := bytes.IndexByte([]byte("-0123456789n"), bare[0]) >= 0
		switch {
		case number && joining:
			out = append(append(out, ' '), bare...)
		case number || joining && bare[0] == ']':
			out = append(out, bare...)
		case len(out) == 0:
			out = append(out, line...)
		default:
			out = append(append(out, '\n'), line...)
		}
		joining = number
	}
	_, err := w.Write(append(out, '\n'))
	return err
}
