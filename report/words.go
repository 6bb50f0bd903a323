package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hindgain/hindgain/report/internal/chart"
)

// absent stands where there is no figure.
const absent = "–"

func finite[T ~float64](v T) bool { return !math.IsInf(float64(v), 0) && !math.IsNaN(float64(v)) }

// digits writes v to n significant digits, without an exponent where it is short.
func digits[T ~float64](v T, n int) string {
	x := float64(v)
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return absent
	case math.IsInf(x, 1):
		return "∞"
	case math.IsInf(x, -1):
		return "−∞"
	case size == 0:
		return "0"
	case size >= math.Pow10(n)-0.5 && size < 1e6:
		return chart.Tidy(strconv.FormatFloat(x, 'f', 0, 64))
	}
	return chart.Tidy(strconv.FormatFloat(x, 'g', n, 64))
}

func number[T ~float64](v T) string { return digits(v, 3) }

// percent writes a share. One that falls short of the whole never reads 100%.
func percent[T ~float64](share T) string {
	if share > 0.999 && share < 1 {
		return digits(min(100*share, 99.99), 4) + "%"
	}
	return number(100*share) + "%"
}

// sentence gives a clause its capital and full stop.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

// clip cuts text that is longer than any that was meant to be read.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if space := strings.LastIndexByte(text[:most], ' '); space > most*3/4 {
		most = space
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// capped cuts a list to its first items and a count of the rest.
func capped(items []string, most int) []string {
	if len(items) <= most {
		return items
	}
	return append(items[:most:most], fmt.Sprintf("… and %d more.", len(items)-most))
}

// largest returns, in order, the indices of the most entries of n that have the
// greatest size.
func largest(n, most int, size func(i int) float64) []int {
	indices, sizes := make([]int, n), make([]float64, n)
	for i := range indices {
		indices[i], sizes[i] = i, size(i)
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	indices = indices[:min(n, most)]
	slices.Sort(indices)
	return indices
}

// toFront moves the entries that pass a test to the front, keeping the order of
// both parts, and returns how many there are.
func toFront[T any](list []T, test func(T) bool) int {
	front := slices.DeleteFunc(slices.Clone(list), func(v T) bool { return !test(v) })
	copy(list, append(front, slices.DeleteFunc(slices.Clone(list), test)...))
	return len(front)
}

// entry returns list[i], or the zero value past its end: optional lists in a
// gain file may be short.
func entry[T any](list []T, i int) (v T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return v
}

// each returns f of every entry.
func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}
