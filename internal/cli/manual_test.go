package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hindgain/hindgain/internal/testlogs"
)

var (
	commandInText = regexp.MustCompile(`(?m)^ *(?:bin/)?((?:hindgain|collect|fit|deploy) [^#|>\n]+)`)
	linkInText    = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)
	codeInText    = regexp.MustCompile("(?ms)^```(?:sh)?\n.*?^```|^```.*?^```|^    [^\n]*")
)

// commandsIn returns the Hindgain commands in a page's code blocks.
func commandsIn(page string) (commands [][]string) {
	for _, block := range codeInText.FindAllString(page, -1) {
		for _, match := range commandInText.FindAllStringSubmatch(strings.ReplaceAll(block, "\\\n", ""), -1) {
			commands = append(commands, strings.Fields(match[1]))
		}
	}
	return commands
}

func readPage(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// checkUsage fails unless the words are a command with flags that it has.
func checkUsage(t *testing.T, where string, words []string) {
	c, rest, err := new(app).root(words[0]).Find(words[1:])
	if err == nil {
		c.InitDefaultHelpFlag()
		c.InitDefaultVersionFlag()
		err = c.ParseFlags(rest)
	}
	if err != nil {
		t.Errorf("%s: %s: %v", where, strings.Join(words, " "), err)
	}
}

func TestTheManualNamesRealCommandsAndPages(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(testlogs.Root(), "docs", "*.md"))
	for _, path := range append(pages, filepath.Join(testlogs.Root(), "README.md")) {
		page := readPage(t, path)
		for _, words := range commandsIn(page) {
			checkUsage(t, filepath.Base(path), words)
		}
		for _, link := range linkInText.FindAllStringSubmatch(codeInText.ReplaceAllString(page, ""), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s, which is missing", filepath.Base(path), link[1])
			}
		}
	}
}

func TestEveryCommandHasRealExamples(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(c *cobra.Command) {
		examples := commandInText.FindAllStringSubmatch(c.Example, -1)
		if examples == nil {
			t.Errorf("%s has no example", c.CommandPath())
		}
		for _, match := range examples {
			checkUsage(t, c.CommandPath(), strings.Fields(match[1]))
		}
		for _, sub := range c.Commands() {
			visit(sub)
		}
	}
	visit(new(app).root("hindgain"))
}

func TestTheReadmeRunsAsWritten(t *testing.T) {
	commands, dir := commandsIn(readPage(t, filepath.Join(testlogs.Root(), "README.md"))), ""
	if len(commands) < 6 {
		t.Fatalf("found only %q", commands)
	}
	for _, words := range commands {
		if words[1] == "init" || dir == "" {
			dir = t.TempDir()
		}
		c := exec.Command(words[0], words[1:]...)
		c.Dir = dir
		if text, err := c.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", strings.Join(words, " "), err, text)
		}
	}
}
