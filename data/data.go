// Package data embeds the examples: one folder each, with a problem.yaml and a
// plant.yaml.
package data

import "embed"

// Examples holds every example's folder.
//
//go:embed */*.yaml
var Examples embed.FS
