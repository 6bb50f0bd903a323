package plant

import (
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

func quadrotorBody(*File, problem.Spec) (body, error) {
	return nil, fault.Key("kind", "this build has no six-degree-of-freedom quadrotor")
}
