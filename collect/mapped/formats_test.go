package mapped

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/hindgain/hindgain/dataset"
	"github.com/hindgain/hindgain/flightlog/dataflash"
)

func TestADatasetImportsAsItself(t *testing.T) {
	v := noise(10_000)
	want := load(t, "", csv("episode_id,time,a [rad],b,ref_a [rad],dither_b", 9000, func(k int) []any {
		return []any{k / 5000, float64(k%5000) / 50, v[k], v[k+1], v[k+2], v[k+3]}
	}))
	var file bytes.Buffer
	if err := dataset.Write(t.Context(), &file, want); err != nil {
		t.Fatal(err)
	}
	src, err := Open(t.Context(), []string{save(t, file.String())}, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := dataset.Load(t.Context(), src)
	if err != nil || !reflect.DeepEqual(got.Episodes, want.Episodes) || got.Info.Problem != nil || !slices.Equal(got.Info.StateUnits, []string{"rad"}) {
		t.Errorf("it changed: %+v, %v", got.Info, err)
	}
}

func TestFieldsOfAFlightLog(t *testing.T) {
	const n, hold = 40_000, 4
	times := clock(n, func(int) float64 { return 0.0025 })
	x, u := lag(times, hold)
	var file bytes.Buffer
	log := dataflash.NewWriter(&file)
	gyro, motor, battery := log.Define("GYRO", "Qd", "TimeUS,X"), log.Define("MOT", "Qd", "TimeUS,Out"), log.Define("BAT", "Qf", "TimeUS,Volt")
	micros := func(k int) float64 { return math.Round(1e6 * (5 + times[k])) }
	for k := range n {
		gyro.Row(micros(k), x[k])
		// The motor's records reach the file late, as a logger's do.
		if late := k - 10; late >= 0 && late%hold == 0 {
			motor.Row(micros(late), u[late])
			battery.Row(micros(late), 12)
		}
	}
	if err := log.Flush(); err != nil {
		t.Fatal(err)
	}
	m := load(t, "log: {signals: {a: gyro.x, b: MOT.Out}}", file.String())
	wantLengths(t, m, 0.01, (n-10)/hold)
	wantLag(t, m, 1e-9)
}
