// Synthlog writes simulated flight logs for benchmarks and tests.
//
//	synthlog -format ulog -seconds 60 -hz 400 -o flight.ulg
//	synthlog -format dataflash -mb 500 -o large.bin
//	synthlog -count 1000 -vehicles 50 -hz 50 -o fleet
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hindgain/hindgain/controllers/pid"
	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/internal/parallel"
	"github.com/hindgain/hindgain/internal/stream"
	"github.com/hindgain/hindgain/plant/multicopter"
)

var (
	format    = flag.String("format", "ulog", "ulog or dataflash")
	manoeuvre = flag.String("flight", "sticks", "sticks, sweep or hover")
	seconds   = flag.Float64("seconds", 60, "length of the manoeuvre")
	megabytes = flag.Float64("mb", 0, "fly until the log is about this large, in place of -seconds")
	hz        = flag.Float64("hz", 400, "logging rate")
	ballast   = flag.Int("ballast", 0, "rows of other streams per row of the loops; 8 is like a real log")
	seed      = flag.Uint64("seed", 0, "random seed of the flights")
	vehicle   = flag.Int("vehicle", 1, "number of the (first) vehicle, which fixes its airframe and board id")
	vehicles  = flag.Int("vehicles", 1, "vehicles that share the -count flights")
	power     = flag.Float64("power", 1, "factor on control power, to show drift")
	count     = flag.Int("count", 0, "write this many logs into the folder -o")
	out       = flag.String("o", "", "file, or with -count folder, to write")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "synthlog:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	firmware, ok := map[string]pid.Firmware{"ulog": pid.PX4, "dataflash": pid.ArduPilot}[*format]
	if !ok || *out == "" || *vehicles < 1 {
		return fault.Input("give -o, -format ulog or dataflash, and at least one vehicle; -help lists the flags")
	}
	return parallel.For(ctx, "", max(*count, 1), func(i int) error {
		number := *vehicle + i%*vehicles
		v := multicopter.Example(firmware)
		v.Autopilot.LogHz, v.Uncertainty = *hz, new(0.25)
		models := v.Draw(stream.New(0, "fleet", number))
		v.Roll, v.Pitch, v.Yaw = models[0].Perturbed(*power, 0), models[1].Perturbed(*power, 0), models[2].Perturbed(*power, 0)
		sortie := multicopter.Sortie{Manoeuvre: multicopter.Manoeuvre(*manoeuvre), Seconds: *seconds, Seed: *seed, Index: i, Serial: uint32(number), Ballast: *ballast}
		if *megabytes > 0 {
			var trial counter
			sortie.Seconds = 600
			if err := v.Fly(ctx, &trial, sortie); err != nil {
				return err
			}
			sortie.Seconds *= *megabytes * 1.012e6 / float64(trial) // the trial's take-off and landing are 1.2% of it
		}
		path := *out
		if *count > 0 {
			path = filepath.Join(*out, fmt.Sprintf("vehicle%03d-flight%04d%s", number, i, v.LogExtension()))
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		f, err := os.Create(path)
		if err != nil {
			return err
		}
		return fault.First(v.Fly(ctx, f, sortie), f.Close())
	})
}

// counter counts the bytes written to it.
type counter int

func (c *counter) Write(b []byte) (int, error) {
	*c += counter(len(b))
	return len(b), nil
}
