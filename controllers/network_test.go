package controllers

import (
	"math"
	"strings"
	"testing"
)

const networkFile = `{"format_version": 1, "kind": "mlp", "dt": 0.1, "states": ["x", "v"], "inputs": ["f"],
 "K": [[2, 0]], "u0": [0.5], "u_max": [4],
 "network": {"scale": [3], "layers": [{"W": [[1, 0], [0, -1]], "b": [0, 0.5]}, {"W": [[1, 2]], "b": [-1]}]}}`

func TestNetworkLaw(t *testing.T) {
	g, err := Parse("gains.json", []byte(networkFile))
	if err != nil {
		t.Fatal(err)
	}
	p, u, x, ref := g.Run(g.Limits()), []float64{0}, []float64{0.4, 0.2}, []float64{0.1, 0}
	p.Act(u, x, ref)
	if want := 0.5 - 2*0.3 + 3*math.Tanh(math.Tanh(0.3)+2*math.Tanh(0.3)-1); math.Abs(u[0]-want) > 1e-14 {
		t.Errorf("u = %v, want %v", u[0], want)
	}
	if allocs := testing.AllocsPerRun(3, func() { p.Act(u, x, ref) }); allocs > 0 {
		t.Errorf("a step allocates %v times", allocs)
	}
	if p.Act(u, []float64{-100, 0}, nil); u[0] != 4 {
		t.Errorf("u = %v, want the limit 4", u[0])
	}
}

func TestMisshapenNetworksAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`"K": [[2, 0]],`, ``, "K: has 0 rows"},
		{`"scale": [3]`, `"scale": []`, "network.scale"},
		{`"layers"`, `"other"`, "network.layers"},
		{`[[1, 0], [0, -1]]`, `[]`, "layers[0].W"},
		{`[[1, 2]]`, `[[1, 2, 3]]`, "layers[1].W"},
		{`[[1, 2]]`, `[[1, 2], [1, 2]]`, "layers[1].W"},
		{`[0, 0.5]`, `[0]`, "layers[0].b"},
	} {
		if _, err := Parse("gains.json", []byte(strings.Replace(networkFile, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: error %v, want %q", c[1], err, c[2])
		}
	}
}
