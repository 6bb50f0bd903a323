package cli

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hindgain/hindgain/internal/testlogs"
)

func TestMain(m *testing.M) {
	programs := map[string]func(){}
	for _, name := range []string{"collect", "fit", "deploy", "hindgain"} {
		programs[name] = func() { Main(name) }
	}
	testscript.Main(m, programs)
}

// TestScripts runs testdata/*.txtar. Scripts have $ROOT (the checkout), $DATA
// (the examples), $LOGS with the condition [logs], and the commands below.
func TestScripts(t *testing.T) {
	shared, present := testlogs.Dir()
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(e *testscript.Env) error {
			e.Setenv("ROOT", testlogs.Root())
			e.Setenv("DATA", filepath.Join(testlogs.Root(), "data"))
			e.Setenv("LOGS", filepath.Join(shared, "logs"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "logs" {
				return false, errors.New("unknown condition")
			}
			return present, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "between": between},
	})
}

// exits CODE PROGRAM ARG... runs a program and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// between FILE KEY.0.KEY LOW HIGH checks a number in a JSON file.
func between(ts *testscript.TestScript, _ bool, args []string) {
	data, err := os.ReadFile(ts.MkAbs(args[0]))
	ts.Check(err)
	var node any
	ts.Check(json.Unmarshal(data, &node))
	for key := range strings.SplitSeq(args[1], ".") {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			ts.Check(err)
			node = parent[i]
		default:
			ts.Fatalf("%s has no %s", args[0], args[1])
		}
	}
	low, err1 := strconv.ParseFloat(args[2], 64)
	high, err2 := strconv.ParseFloat(args[3], 64)
	ts.Check(errors.Join(err1, err2))
	if v, ok := node.(float64); !ok || v < low || v > high {
		ts.Fatalf("%s is %v, want %g to %g", args[1], node, low, high)
	}
}
