// Package words holds the wording that pages, terminal text and messages share.
package words

import (
	"regexp"
	"strconv"
	"strings"
)

// Count writes a number of things, such as "1 log" or "1,000 logs".
func Count[T int | int64](n T, thing string) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if n == 1 {
		return text + " " + thing
	}
	return text + " " + thing + "s"
}

var plain = regexp.MustCompile(`^[\w./=:,+-]+$`)

// Shell quotes a word, if need be, so that a shell takes it as it stands.
func Shell(word string) string {
	if plain.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
