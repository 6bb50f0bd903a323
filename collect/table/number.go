package table

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// pad is how many bytes must follow text that is given to [decimal], which
// reads eight at a time. The first of them must not be part of a number.
const pad = 16

const maxDigits = 19 // that always fit in a uint64

// tens holds the powers of ten, and fives those of five, that fit in a uint64.
var tens, fives = powers(10, maxDigits), powers(5, 27)

func powers(base uint64, highest int) []uint64 {
	p := []uint64{1}
	for i := range highest {
		p = append(p, p[i]*base)
	}
	return p
}

// digits appends the digits at text[i:] to the integer m, and returns where
// they end.
func digits(text []byte, i int, m uint64) (int, uint64) {
	const ones = 0x0101010101010101
	for {
		// Digits become 0 to 9; anything else is, or with 6 added becomes, over 15.
		word := binary.LittleEndian.Uint64(text[i:]) ^ ('0' * ones)
		n := bits.TrailingZeros64((word|(word+6*ones))&(0xf0*ones)) >> 3
		word <<= 64 - 8*uint(n)
		word = (word * (10<<8 + 1)) >> 8 & 0x00ff00ff00ff00ff
		word = (word * (100<<16 + 1)) >> 16 & 0x0000ffff0000ffff
		m, i = m*tens[n]+(word*(10000<<32+1))>>32, i+n
		if n < 8 {
			return i, m
		}
	}
}

// decimal reads the number at text[from:], written with the given decimal mark,
// and returns where it ends: at from, if there is none. The result is correctly
// rounded, as strconv's is, in a third of the time.
func decimal(text []byte, from int, mark byte) (float64, int) {
	i, sign := from, uint64(0)
	if c := text[i]; c == '-' || c == '+' {
		i, sign = i+1, uint64(c&4)<<61 // only '-' has that bit
	}
	first := i
	var m uint64
	if d := text[i] - '0'; d <= 9 && text[i+1] == mark {
		i, m = i+1, uint64(d)
	} else {
		i, m = digits(text, i, 0)
	}
	count, exponent := i-first, 0
	if text[i] == mark {
		point := i + 1
		i, m = digits(text, point, m)
		count, exponent = count+i-point, point-i
	}
	if count == 0 {
		return 0, from
	}
	for j := first; count > maxDigits && (text[j] == '0' || text[j] == mark); j++ {
		if text[j] == '0' {
			count--
		}
	}
	if text[i]|0x20 == 'e' {
		j, negative := i+1, text[i+1] == '-'
		if negative || text[j] == '+' {
			j++
		}
		end, e := digits(text, j, 0)
		if end-j > 4 {
			count = math.MaxInt
		}
		if negative {
			e = -e
		}
		if end > j {
			i, exponent = end, exponent+int(e)
		}
	}
	var v float64
	switch k := uint(-exponent); {
	case count <= maxDigits && k < uint(len(tens)) && m < 1<<53:
		v = float64(int64(m)) / math.Pow10(int(k)) // both are exact, so it rounds once
	case count <= maxDigits && k < uint(len(fives)) && m > 0:
		// m/10ᵏ = m/5ᵏ·2⁻ᵏ. The quotient has nine bits to spare, the last of
		// which records a remainder, so converting it rounds correctly.
		up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(fives[k])
		m <<= up
		q, r := bits.Div64(m>>2, m<<62, fives[k]<<down)
		v = float64(int64(q|min(r, 1))) * math.Float64frombits(uint64(1023+down-up-62+exponent)<<52)
	default:
		// The syntax is right, and out of range gives infinity, which is a gap.
		v, _ = strconv.ParseFloat(strings.Replace(string(text[first:i]), ",", ".", 1), 64)
	}
	return math.Float64frombits(math.Float64bits(v) | sign), i
}

// blanks are what programs and people write for a value that is not there.
var blanks = map[string]bool{"": true, "-": true, "--": true, "nan": true, "-nan": true, "+nan": true, "nat": true, "na": true, "<na>": true, "n/a": true,
	"null": true, "none": true, "missing": true, "inf": true, "-inf": true, "+inf": true, "infinity": true, "-infinity": true,
	"#n/a": true, "#div/0!": true, "#value!": true, "#num!": true, "#ref!": true, "#name?": true, "#null!": true}

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// value reads a whole cell that [dialect.cell] has trimmed: a number, a blank
// (NaN), a truth value, an ISO 8601 time or a time of day.
func value(cell []byte, mark byte) (float64, bool) {
	if len(cell) == 0 {
		return math.NaN(), true
	}
	var room [64]byte
	text := room[:0]
	if rest, minus := bytes.CutPrefix(cell, []byte("−")); minus {
		text, cell = append(text, '-'), rest
	}
	text = append(append(text, cell...), make([]byte, pad)...)
	size := len(text) - pad
	if v, end := decimal(text, 0, mark); end == size {
		return v, true
	}
	if text = text[:size]; bytes.IndexByte(text, ':') >= 0 {
		return seconds(text)
	}
	switch word := strings.ToLower(string(text)); word {
	case "true":
		return 1, true
	case "false":
		return 0, true
	default:
		return math.NaN(), blanks[word]
	}
}

var localDate = regexp.MustCompile(`^\d{1,4}[./-]\d\d?[./-]\d{1,4} +`)

// seconds reads a time, counting from 1970. A date that is not ISO 8601 may have
// its day or its month first, so it is ignored, and midnight restarts the clock.
func seconds(text []byte) (float64, bool) {
	const date = len("2006-01-02")
	if len(text) > date && text[len("2006")] == '-' && text[date-len("-02")] == '-' && text[date] == ' ' {
		text[date] = 'T'
	} else if bytes.IndexByte(text, ' ') > 0 {
		text = text[len(localDate.Find(text)):]
	}
	stamp := strings.TrimSuffix(string(text), " UTC")
	if strings.IndexByte(stamp, ':') <= len("15") {
		stamp = "2001-01-01T" + stamp
	}
	if n := len(stamp); n > date+len("T15:04:05") && !strings.ContainsAny(stamp[date:], "Z+-") {
		stamp += "Z" // the first layout is much the fastest
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, stamp); err == nil {
			return float64(t.Unix()) + float64(t.Nanosecond())/1e9, true
		}
	}
	return 0, false
}

// code returns a number that is equal for equal words.
func code(cell []byte) float64 {
	hash := fnv.New64a()
	hash.Write(bytes.Join(bytes.Fields(cell), []byte(" ")))
	return float64(hash.Sum64() >> 11)
}
