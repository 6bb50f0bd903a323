package fleet

import (
	"fmt"
	"math"

	"github.com/hindgain/hindgain/autopilot"
)

// A change is flagged when it is both sure and large enough to matter to a tune.
const (
	sure = 3.5 // standard errors; high, because every split of the flights is tried
	// leastError is a floor on one flight's relative error, for the bias that
	// its bootstrap cannot see.
	leastError = 0.03
	gainChange = 0.12
	lateChange = 0.15
	lateFloor  = 0.003 // s
)

// reading is one flight's estimate of a positive quantity.
type reading struct {
	log          int
	value, error float64
}

func (v *Vehicle) findDrift() {
	for i, axis := range autopilot.AxisNames {
		var gains, lates []reading
		for k, log := range v.flights {
			if i < len(log.Axes) && log.Axes[i].Model != nil {
				a := log.Axes[i]
				gains = append(gains, reading{k, a.Model.Gain, a.GainError})
				lates = append(lates, reading{k, max(a.Model.Lag+a.Model.Delay, lateFloor), max(a.LateError, lateFloor/sure)})
			}
		}
		if at, before, after := changeIn(gains); math.Abs(after/before-1) > gainChange {
			v.flag(at, "%s control power %s by %.0f%%", axis, direction(after < before, "fell", "rose"), 100*math.Abs(after/before-1))
		}
		if at, before, after := changeIn(lates); math.Abs(after/before-1) > lateChange && math.Abs(after-before) > lateFloor {
			v.flag(at, "%s lag %s by %.0f ms", axis, direction(after < before, "shrank", "grew"), 1000*math.Abs(after-before))
		}
	}
}

func direction(down bool, fell, rose string) string {
	if down {
		return fell
	}
	return rose
}

func (v *Vehicle) flag(at int, format string, args ...any) {
	v.Drift, v.since = append(v.Drift, fmt.Sprintf("From %s on, %s.", v.flights[at].Name, fmt.Sprintf(format, args...))), max(v.since, at)
}

// changeIn finds the split of the readings whose two sides differ most surely,
// and returns the first log after it with each side's weighted geometric mean.
// The means are equal if no split is sure.
func changeIn(readings []reading) (at int, before, after float64) {
	weigh := func(r reading) (weight, weighted float64) {
		relative := math.Hypot(r.error/r.value, leastError)
		return 1 / (relative * relative), math.Log(r.value) / (relative * relative)
	}
	var allWeight, allSum, weight, sum float64
	for _, r := range readings {
		w, s := weigh(r)
		allWeight, allSum = allWeight+w, allSum+s
	}
	best := sure
	before, after = 1, 1
	for i := 0; i+1 < len(readings); i++ {
		w, s := weigh(readings[i])
		weight, sum = weight+w, sum+s
		early, late := sum/weight, (allSum-sum)/(allWeight-weight)
		if score := math.Abs(late-early) / math.Sqrt(1/weight+1/(allWeight-weight)); score > best {
			best, at, before, after = score, readings[i+1].log, math.Exp(early), math.Exp(late)
		}
	}
	return at, before, after
}
