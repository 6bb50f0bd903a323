// Command deploy validates, adapts and exports gains.
package main

import "github.com/hindgain/hindgain/internal/cli"

func main() { cli.Main("deploy") }
