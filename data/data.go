// Package data embeds the examples: one folder each, with a problem.yaml, a
// plant.yaml and any files that they name.
package data

import "embed"

// Examples holds every example's folder. The dot in the pattern keeps out the
// folders of results that make writes under out.
//
//go:embed */*.*
var Examples embed.FS
