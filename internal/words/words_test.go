package words

import "testing"

func TestWords(t *testing.T) {
	for got, want := range map[string]string{
		Count(1, "row"): "1 row", Count(1234567, "row"): "1,234,567 rows",
		Shell("--seed=1"): "--seed=1", Shell("it's $HOME"): `'it'\''s $HOME'`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
