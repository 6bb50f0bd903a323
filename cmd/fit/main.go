// Command fit learns gains from datasets.
package main

import "github.com/hindgain/hindgain/internal/cli"

func main() { cli.Main("fit") }
