package collect

import (
	"maps"
	"regexp"

	"github.com/hindgain/hindgain/autopilot"
	"github.com/hindgain/hindgain/flightlog"
)

// private matches the parameters that hold a place or identify hardware or its owner.
var private = regexp.MustCompile(`(^|_)(LAT|LATITUDE|LON|LNG|LONG|LONGITUDE)\d*(_|$)|SERIAL_?(NUM|NO)|DEV_?ID|UUID\d|[^S]_ID\d*$|ICAO|CALLSIGN`)

// ContentsOfLog returns the contents of a flight log of the named format. The
// parameters are the first values logged, less those that would say where or
// whose the vehicle is.
func ContentsOfLog(format string, log *autopilot.Surveyed) *Contents {
	c := &Contents{Format: format, Seconds: log.Flight.Seconds, Streams: []Stream{}, Params: maps.Clone(log.Index.Params),
		Notes: log.Flight.Notes, Flights: []*autopilot.Flight{log.Flight}}
	maps.DeleteFunc(c.Params, func(name string, _ float64) bool { return private.MatchString(name) })
	for _, s := range log.Index.Streams {
		stream := Stream{Name: s.Name, Instance: s.Instance, Rows: s.Rows}
		// A stream's first row may be from before the log began.
		if seconds := min(s.Last-s.First, c.Seconds); s.Timed && seconds > 0 {
			stream.Hz = float64(s.Rows-1) / seconds
		}
		for _, f := range s.Fields {
			if f.Kind != flightlog.Text {
				stream.Fields = append(stream.Fields, Field{f.Name, f.Unit})
			}
		}
		c.Rows, c.Streams = c.Rows+s.Rows, append(c.Streams, stream)
	}
	return c
}
