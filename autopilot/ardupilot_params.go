package autopilot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hindgain/hindgain/controllers/pid"
)

func (ardupilot) relevant(name string) bool {
	return hasPrefix(name, "ATC_", "RATE_RLL_", "RATE_PIT_", "RATE_YAW_", "STB_", "INS_GYRO_FILTER", "INS_MPU6K_FILTER", "INS_HNTC", "INS_NOTCH_", "FILT", "FSTRATE_",
		"SCHED_LOOP_RATE", "RC_FEEL_RP", "PILOT_Y_RATE", "ANGLE_MAX", "LOG_BITMASK", "LOG_FILE_RATEMAX", "FRAME_CLASS")
}

func (ardupilot) axis(p *settings, i int) pid.Axis {
	axis := [...]string{"RLL", "PIT", "YAW"}[i]
	rate, angle, letter := "ATC_RAT_"+axis+"_", "ATC_ANG_"+axis+"_P", axis[:1]
	a := pid.Axis{Firmware: pid.ArduPilot, Yaw: i == 2, K: 1, LoopHz: p.or("SCHED_LOOP_RATE", 400),
		GyroHz: p.assume("INS_GYRO_FILTER|INS_MPU6K_FILTER", 20), RateMax: p.or("ATC_RATE_"+letter+"_MAX", 0) * degree,
		AccelMax: p.or("ATC_ACC_"+letter+"_MAX", p.or("ATC_ACCEL_"+letter+"_MAX|ATC_ACCEL_RP_MAX", 0)/100) * degree,
		InputTC:  p.or("ATC_INPUT_TC", 1/(2+max(p.or("RC_FEEL_RP", 50), 0)/10)), Unshaped: p.or("ATC_RATE_FF_ENAB", 1) == 0}
	pick := func(rollPitch, yaw float64) float64 { return [...]float64{rollPitch, rollPitch, yaw}[i] }
	a.InputTC = pick(a.InputTC, p.or("PILOT_Y_RATE_TC", 0))
	// D_FF came with the delay. Late 4.5 releases may have the fix, and so may a
	// log without a version, but assuming the delay errs on the safe side.
	a.StaleTarget = p.has(rate+"D_FF") && (p.version == "" || p.before(4, 6))
	fullCommand := 1.0
	if oldUnits(p) {
		rate, angle, a.K, fullCommand = "RATE_"+axis+"_", "STB_"+axis+"_P", oldCommand/oldRate, 1/oldCommand
	}
	a.IMax, a.SlewMax, a.PDMax = p.or(rate+"IMAX", 0.5*fullCommand)/fullCommand, p.or(rate+"SMAX", 0), p.or(rate+"PDMX", 0)
	p.tunable(&a, pid.TermP, rate+"P", pick(0.01, 0.1), pick(0.5, 2.5))
	p.tunable(&a, pid.TermI, rate+"I", 0.01, pick(2, 1))
	p.tunable(&a, pid.TermD, rate+"D", 0, pick(0.05, 0.02))
	p.tunable(&a, pid.TermAngleP, angle, 3, 12)
	if p.has(rate + "FLTD") {
		a.DHz, a.ErrorHz = p.or(rate+"FLTD", 0), p.or(rate+"FLTE", 0)
		p.tunable(&a, pid.TermFF, rate+"FF", 0, 0.5)
		p.tunable(&a, pid.TermDFF, rate+"D_FF", 0, 0.02)
		p.tunable(&a, pid.TermTargetHz, rate+"FLTT", pick(5, 1), pick(100, 50))
		if a.Yaw {
			p.tunable(&a, pid.TermErrorHz, rate+"FLTE", 0, 20)
		}
	} else {
		// Before 4.0 the one filter acted on D in roll and pitch, and on the whole error in yaw.
		hz := p.assume(rate+"FILT|"+rate+"FILT_HZ", pick(20, 5))
		a.DHz, a.ErrorHz, a.FF = pick(hz, 0), pick(0, hz), p.or(rate+"FF", 0)
	}
	a.TargetNotch, a.ErrorNotch = pidNotch(p, rate+"NTF"), pidNotch(p, rate+"NEF")
	for _, prefix := range []string{"INS_NOTCH_", "INS_HNTCH_", "INS_HNTC2_", "INS_HNTC3_", "INS_HNTC4_"} {
		if p.or(prefix+"ENABLE", 0) == 0 {
			continue
		}
		// A notch that follows the throttle stays put if it has no reference.
		mode := p.or(prefix+"MODE", flag(p.has(prefix+"REF")))
		for h := range 8 {
			if times := float64(h + 1); int(p.or(prefix+"HMNCS", 1))>>h&1 != 0 {
				a.Notches = append(a.Notches, pid.Notch{Hz: times * p.or(prefix+"FREQ", 80), BandwidthHz: times * p.or(prefix+"BW", 40),
					DepthDB: p.or(prefix+"ATT", 40), Tracking: mode != 0 && p.or(prefix+"REF", 1) != 0})
			}
		}
	}
	return a
}

// pidNotch returns the filter that a PID's parameter selects by its number.
func pidNotch(p *settings, name string) *pid.Notch {
	prefix := fmt.Sprintf("FILT%.0f_", p.or(name, 0))
	hz, q := p.or(prefix+"NOTCH_FREQ", 0), p.or(prefix+"NOTCH_Q", 2)
	if p.or(prefix+"TYPE", 0) != 1 || hz <= 0 || q <= 0 {
		return nil
	}
	return &pid.Notch{Hz: hz, BandwidthHz: pid.ArduPilotBandwidth(hz, q), DepthDB: p.or(prefix+"NOTCH_ATT", 40)}
}

// Bits of LOG_BITMASK.
const (
	logFastAttitude = 1 << 0
	logPID          = 1 << 12
	logDefault      = 176126
)

func logBitmask(p *settings) int {
	mask := int(p.or("LOG_BITMASK", logDefault))
	if mask < 0 { // it once had 16 bits, and a sign
		mask &= 1<<16 - 1
	}
	return mask
}

func (ardupilot) faster(p *settings, hz float64) string {
	var steps []string
	if hz >= 150 {
		return ""
	}
	if p.before(3, 3) {
		return "Upgrade ArduCopter, since this release does not log its rate loop, and tick Fast Attitude and PID in LOG_BITMASK."
	} else if p.before(3, 5) {
		steps = append(steps, "Upgrade ArduCopter if you can, since this release logs at 50 Hz at best.")
	}
	if mask := logBitmask(p); mask&logFastAttitude == 0 {
		steps = append(steps, fmt.Sprintf("Set LOG_BITMASK to %d (adds Fast Attitude and PID).", mask|logFastAttitude|logPID))
	}
	if p.or("LOG_FILE_RATEMAX", 0) > 0 {
		steps = append(steps, "Set LOG_FILE_RATEMAX to 0.")
	}
	if steps == nil {
		return "LOG_BITMASK already asks for Fast Attitude: set it before take-off, set LOG_BLK_RATEMAX and LOG_MAV_RATEMAX to 0 if you have them, and use a fast card."
	}
	return strings.Join(steps, " ")
}

func (ardupilot) unsupported(s *survey, p *settings, f *Flight) *Refusal {
	if !usesPID(s) && p.before(4, 2) && !p.before(4, 0) && slices.ContainsFunc(f.Flown[:], func(a pid.Axis) bool { return a.FF != 0 }) {
		return &Refusal{"ArduCopter " + f.Version + " leaves the feed-forward out of RATE's command, and the PID records cannot replace it here",
			fmt.Sprintf("Set LOG_BITMASK to %d (adds Fast Attitude and PID), and fly again with the sticks.", logBitmask(p)|logFastAttitude|logPID)}
	}
	// These are the TUNE options that set an attitude or rate gain without logging a parameter.
	if slices.Contains([]float64{1, 3, 4, 5, 6, 21, 26, 46, 47, 48, 49, 50, 51, 56}, p.or("TUNE", 0)) {
		return &Refusal{fmt.Sprintf("a transmitter knob was setting a gain (TUNE = %.0f), so the logged gains are not those that flew", p.or("TUNE", 0)),
			"Save the gain that you want as its parameter, set TUNE to 0, and fly again."}
	}
	return nil
}
