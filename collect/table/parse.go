package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// parser turns lines of text into the picked columns. It is safe for
// concurrent use.
type parser struct {
	*dialect
	picks []int
	slots []int // for each column, its first place in picks, or -1
	label int
}

func newParser(d *dialect, picks []int, label int) *parser {
	p := &parser{d, picks, make([]int, len(d.columns)), label}
	for i := range p.slots {
		p.slots[i] = slices.Index(picks, i)
	}
	return p
}

// parse fills the chunk's block from its text, up to the first bad row.
func (p *parser) parse(c *chunk) {
	c.rows, c.lines, c.cut, c.problem = 0, 0, false, ""
	size := len(c.text)
	if size == 0 && !c.last {
		c.problem = fmt.Sprintf("the line is over the limit of %d MB; check that the file is CSV and that its quotes are closed", chunkBytes>>20)
		return
	}
	// Line ends after the text stop every loop without a check of its length.
	text := append(c.text, strings.Repeat("\n", pad)...)
	if c.block == nil {
		c.block = newBlock(len(p.picks), 0)
	}
	memos := make([]memo, len(p.picks))
	for i := 0; i < size; c.lines++ {
		if c.rows == len(c.block[0]) {
			for j, column := range c.block {
				c.block[j] = append(column, make([]float64, c.rows+64)...)
			}
		}
		end, ok := p.plainRow(text, i, c.block, c.rows, memos)
		if !ok {
			var problem string
			end, ok, problem = p.anyRow(text[:size], i, c.block, c.rows)
			if problem != "" && end == size && !bytes.ContainsAny(text[i:end], "\r\n") {
				c.cut = true // by a logger that lost power
			} else if problem != "" {
				c.problem = problem
				return
			}
			c.lines += countLines(text[i:end])
		}
		if i = nextLine(text, end); ok {
			c.rows++
		}
	}
	for j, column := range p.picks {
		if first := p.slots[column]; first != j {
			copy(c.block[j][:c.rows], c.block[first])
		}
	}
}

// plainRow reads a row that has no quotes and nothing wrong, as nearly all do, and
// returns where it ends. It leaves any other to anyRow.
func (p *parser) plainRow(text []byte, i int, block [][]float64, row int, memos []memo) (end int, ok bool) {
	// Comments and blank rows start with something else.
	if c := text[i]; c < '+' || c == '`' || c == p.separator || p.separator == ' ' || p.separator == p.mark {
		return 0, false
	}
	separator, last := p.separator, len(p.slots)-1
	for column, slot := range p.slots {
		if slot < 0 {
			end = skip(text, i, separator)
		} else {
			for text[i] == ' ' {
				i++
			}
			var v float64
			if v, end = decimal(text, i, p.mark); end == i || text[end] != separator && !endsLine(text[end]) {
				end = skip(text, i, separator)
				if v, ok = p.recall(&memos[slot], column, text, i, end); !ok {
					return 0, false
				}
			}
			block[slot][row] = v
		}
		if i = end + 1; text[end] != separator {
			return end, column == last && endsLine(text[end])
		}
	}
	return i, endsLine(text[i]) // after a separator that ends the row
}

// memo is a column's last cell that was not a plain number. A label repeats from
// row to row, and so does a time but for its fraction of a second.
type memo struct {
	before, after []byte // the fraction
	value         float64
	set           bool
}

// recall reads the cell text[from:to], slowly only if it differs from the memo.
func (p *parser) recall(m *memo, column int, text []byte, from, to int) (float64, bool) {
	before, fraction, after := text[from:to], 0.0, text[to:to]
	if point := bytes.LastIndexByte(before, '.'); point > 2 && before[point-3] == ':' && column != p.label {
		var end int
		if fraction, end = decimal(text, from+point, '.'); fraction >= 1 || end > to {
			return 0, false
		}
		before, after = before[:point], text[end:to]
	}
	if !m.set || !bytes.Equal(before, m.before) || !bytes.Equal(after, m.after) {
		v, ok := p.value(column, bytes.TrimSpace(slices.Concat(before, after)))
		if !ok {
			return 0, false
		}
		*m = memo{before, after, v, true}
	}
	return m.value + fraction, true
}

// value reads one cell of a column.
func (p *parser) value(column int, cell []byte) (float64, bool) {
	v, ok := value(cell, p.mark)
	if !ok && column == p.label {
		return code(cell), true
	}
	return v, ok
}

// skip returns the position of the next separator, quote or control character.
func skip(text []byte, i int, separator byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; ; i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		a, b := word^(uint64(separator)*ones), word^('"'*ones)
		if found := ((a-ones)&^a | (b-ones)&^b | (word-' '*ones)&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
}

// anyRow reads the line at text[from:]. It is not ok, with no problem, if it is
// blank, a comment or the header again.
func (p *parser) anyRow(text []byte, from int, block [][]float64, row int) (end int, ok bool, problem string) {
	count, used := 0, 0 // cells, and those up to the last that is not empty
	for i := from; i == from || end < len(text) && !endsLine(text[end]); i, count = end+1, count+1 {
		var cell []byte
		if cell, end = p.cell(text, i); len(cell) > 0 {
			used = count + 1
		}
		if count == 0 && used > 0 && cell[0] != '-' && (cell[0] < '0' || cell[0] > '9') && isComment(string(cell)) {
			if end = bytes.IndexAny(text[from:], "\r\n"); end < 0 {
				return len(text), false, ""
			}
			return from + end, false, ""
		}
		if end == len(text) && len(cell) > 0 && cell[0] == '"' {
			problem = "a quote is never closed; close or remove it"
		}
		if count >= len(p.slots) || p.slots[count] < 0 {
			continue
		}
		v, good := p.value(count, cell)
		if !good && problem == "" {
			problem = p.notNumber(count, cell)
		}
		block[p.slots[count]][row] = v
	}
	if p.separator == ' ' {
		count = used
	}
	switch {
	case used == 0:
		return end, false, ""
	case count < len(p.slots) || used > len(p.slots):
		problem = fmt.Sprintf("the row has %d cells but the header names %d; mend or delete the row, and quote any cell that holds %q", max(used, min(count, len(p.slots))), len(p.slots), p.separator)
	}
	if problem != "" {
		cells, _ := p.record(text, from)
		if slices.ContainsFunc(p.headings, func(h []string) bool { return slices.Equal(h, filled(cells)) }) {
			return end, false, ""
		}
	}
	return end, problem == "", problem
}

func (p *parser) notNumber(column int, cell []byte) string {
	remedy := "write a plain number or an ISO 8601 time, or empty the cell to make it a gap"
	if kindOf(strings.NewReplacer(",", "", ".", "", " ", "", "\u00a0", "", "\u202f", "").Replace(string(cell))) == number {
		remedy = fmt.Sprintf("this file's decimal mark is %q; use it throughout, with no thousands separators", p.mark)
	}
	return fmt.Sprintf("column %d (%q): %.40q is not a number; %s", column+1, p.columns[column].Header, cell, remedy)
}
