// Command collect records a dataset from a simulator or a log.
package main

import "github.com/hindgain/hindgain/internal/cli"

func main() { cli.Main("collect") }
