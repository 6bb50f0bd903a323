package controllers

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hindgain/hindgain/controllers/pid"
)

// words returns the law and its notes.
func (a *Autopilot) words() (law string, notes []string) {
	notes = []string{
		"Each axis runs by itself, with the settings under autopilot.axes[].proposed. w is its rate in x, after the gyro's filters; " +
			"miss is its angle in ref minus that in x, wrapped to ±pi; its rate in ref is the target's own rate, which is fed forward.",
		"A filter at f Hz is y += (x - y) dt/(dt + 1/(2 pi f)); f = 0 bypasses it. A limit of 0 is none, but for i_max.",
		"S starts at 0, stays within ±i_max, and does not grow towards a limit of ±1 that the previous u passed. Clip u to ±1.",
		"d_second_order makes the filter at d_hz a Butterworth. target_notch and error_notch, where present, precede the filters at target_hz and error_hz.",
		"stale_target makes e use the T of the call before.",
		"A flight controller needs only autopilot.axes[].params. Each row of held_out_models is gain, lag_s, delay_s, lead_s, drag_per_s, then any mode_hz, mode_damping, mode_share.",
	}
	if a.Firmware == pid.PX4 {
		return "u = K P e + S - K D filter(dw/dt, d_hz) + FF sp, e = sp - w", append(notes,
			"sp = angle_P 2 sin(miss/2) + the fed-forward rate, within ±rate_max; on yaw, miss is first multiplied by yaw_weight and angle_P divided by it. "+
				"After each call S gains max(0, 1 - (e/6.981)^2) K I e dt. u then passes a filter at output_hz.")
	}
	return "u = K (P e + D filter(de/dt, d_hz)) + S + FF T + D_FF dT/dt, e = filter(T - w, error_hz), T = filter(sp, target_hz)", append(notes,
		"sp = angle_P miss, within ±rate_max, + the fed-forward rate unless 'unshaped'; the rate loop uses the sp of the call before. Unless 'unshaped', beyond |miss| = A/angle_P^2 the first term is sqrt(2A(|miss| - A/(2 angle_P^2))), signed as miss, "+
			"where A is accel_max/2 held within 40 to 720 deg/s^2 (yaw: 10 to 120). S gains K I e dt before u is formed, and may only shrink after a u that passed ±1. The P and D terms together stay within ±pd_max.")
}

// Sentence gives text a full stop, and a capital unless it opens with a name
// from a log.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); !strings.Contains(word, "_") {
		first = unicode.ToUpper(first)
	}
	return string(first) + strings.TrimSuffix(text[size:], ".") + "."
}

// Named lists in words the axes that have a verdict.
func (a *Autopilot) Named(v Verdict) string {
	var names []string
	for _, axis := range a.Axes {
		if axis.Verdict == v {
			names = append(names, axis.Name)
		}
	}
	return strings.Replace(strings.Join(names, " and "), " and ", ", ", max(len(names)-2, 0))
}

// Refusals says why axes were refused, giving a shared cause once.
func (a *Autopilot) Refusals() string {
	var reasons []string
	names := map[string][]string{}
	for _, axis := range a.Axes {
		if axis.Verdict == Refused {
			if names[axis.Reason] == nil {
				reasons = append(reasons, axis.Reason)
			}
			names[axis.Reason] = append(names[axis.Reason], axis.Name)
		}
	}
	for i, reason := range reasons {
		if len(names[reason]) < len(a.Axes) {
			reasons[i] = strings.TrimSuffix(Sentence(strings.Join(names[reason], " and ")), ".") + ": " + reason
		}
	}
	return strings.Join(reasons, " ")
}

// NextFlights returns the axes' advice, each sentence once and where it last stands.
func (a *Autopilot) NextFlights() (advice []string) {
	if names := a.Named(Refused); names != "" && a.Usable() {
		advice = []string{"To tune " + names + ", fly again as follows."}
	}
	for _, axis := range a.Axes {
		for sentence := range strings.SplitAfterSeq(axis.Next, ". ") {
			if sentence = strings.TrimSpace(sentence); sentence != "" {
				advice = append(slices.DeleteFunc(advice, func(s string) bool { return s == sentence }), sentence)
			}
		}
	}
	return advice
}
