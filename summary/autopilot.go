package summary

import (
	"io"

	"github.com/hindgain/hindgain/controllers"
	"github.com/hindgain/hindgain/validate"
)

func autopilotGains(w io.Writer, g *controllers.Gains) { line(w, "%s", g.Law) }

func autopilotReport(w io.Writer, r *validate.Report) { line(w, "%s", r.Verdict) }
