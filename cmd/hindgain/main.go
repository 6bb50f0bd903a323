// Command hindgain holds every stage, and runs them together on flight logs.
package main

import "github.com/hindgain/hindgain/internal/cli"

func main() { cli.Main("hindgain") }
