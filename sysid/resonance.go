package sysid

import "math"

// resonance adds a structural mode to the rigid model p if that explains much
// of what p leaves. On weaker evidence it returns the suspected frequency.
func (s *Spectra) resonance(rigid objective, p point) (_ objective, _ point, suspectHz float64) {
	// Three more unknowns, placed at the best of many frequencies, gain about 2
	// by chance, 6 once in twenty flights, and next to never 20.
	const suspected, certain = 6, 20
	// A mode that adds less than harmless times the rigid response is no threat.
	const leastHz, harmless = 5, 1.5

	// A mode at the band's edge shows in bins that are too weak to count as coherent.
	top := rigid.moments[len(rigid.moments)-1].bin
	var bins []int
	for bin := range min(len(s.Hz), top+1+top/3) {
		bins = append(bins, bin)
	}
	wide := rigid
	wide.moments = s.moments(bins)
	start, before := wide.solve(p)
	if before < suspected {
		return rigid, p, 0
	}
	wide.free, wide.centre[logDamping], wide.spread[logDamping] = unknowns, math.Log(0.04), 1
	wide.spread[modeShare] = 0.5
	var starts []point
	for hz := float64(leastHz); hz < s.Hz[len(bins)-1]; hz *= 1.04 {
		for _, share := range []float64{-0.2, 0.2} {
			q := start
			q[modeHz], q[logDamping], q[modeShare] = hz, wide.centre[logDamping], share
			starts = append(starts, q)
		}
	}
	if starts == nil {
		return rigid, p, 0
	}
	q, after := wide.best(starts)
	switch gain, m := (before-after)/max(1, after/float64(len(bins))), q.model(); {
	case gain > certain:
		wide.moments = rigid.moments
		if q[modeHz] < 0.9*s.Hz[top] {
			q, _ = wide.solve(q)
			return wide, q, 0
		}
		fallthrough
	case gain > suspected && math.Abs(m.ModeShare) > harmless*2*m.ModeDamping:
		return rigid, p, m.ModeHz
	}
	return rigid, p, 0
}
