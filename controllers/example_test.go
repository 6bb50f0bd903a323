package controllers_test

import (
	"fmt"
	"log"
	"os/exec"
	"strings"
	"testing"

	"github.com/hindgain/hindgain/controllers"
)

// Load a gain file, and call it once every Dt seconds.
func Example() {
	gains, err := controllers.Load("testdata/example.json")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := gains.Policy()
	if err != nil {
		log.Fatal(err)
	}
	u := make([]float64, len(gains.Inputs))
	x, ref := []float64{0.1, -0.2}, []float64{0.3, 0} // in the order of gains.States

	policy.Act(u, x, ref)
	fmt.Printf("%s = %.2f\n", gains.Inputs[0], u[0])
	fmt.Println("allocations per step:", testing.AllocsPerRun(100, func() { policy.Act(u, x, ref) }))
	// Output:
	// elevator = 0.48
	// allocations per step: 0
}

func TestFlyingLinksNoArrowOrCommandLine(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "hindgain/problem") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for dependency := range strings.FieldsSeq(string(out)) {
		for _, heavy := range []string{"apache/arrow", "spf13/", "zerolog", "gonum.org/v1/plot"} {
			if strings.Contains(dependency, heavy) {
				t.Errorf("package controllers links %s", dependency)
			}
		}
	}
}
