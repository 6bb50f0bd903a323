package pipeline

import (
	"strings"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/offpolicy"
	"github.com/hindgain/hindgain/robust"
	"github.com/hindgain/hindgain/tune"
)

// Method is one way to fit.
type Method struct {
	Name, About string
	New         func(FitJob) Learner
}

// Methods returns every method.
func Methods() []Method {
	return []Method{
		{"addhp", "filtered costate least squares; the default", func(FitJob) Learner { return offpolicy.ADDHP{} }},
		{"qlearn", "model-free Q-learning by least squares", func(FitJob) Learner { return offpolicy.QLearn{} }},
		{"irl", "model-free integral RL, for continuous-time tracking", func(FitJob) Learner { return offpolicy.IRL{} }},
		{"robust", "one gain for a family of plants", func(j FitJob) Learner { return robust.Learner{Seed: j.Seed} }},
		{"pid", "an autopilot's gains; the default for a flight log", func(j FitJob) Learner { return tune.Learner{Seed: j.Seed} }},
		neural("hdp", "neural critic of the value"),
		neural("adhdp", "neural critic of the action's value; model-free"),
		neural("dhp", "neural critic of the value's gradient"),
		neural("gdhp", "neural critic of the value and its gradient"),
	}
}

func methodNamed(name string) (Method, error) {
	var names []string
	for _, m := range Methods() {
		if strings.EqualFold(m.Name, name) {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Method{}, fault.Input("there is no method %q; choose one of %s", name, strings.Join(names, ", "))
}
