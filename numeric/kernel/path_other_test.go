//go:build !amd64 || purego

package kernel

func eachPath(run func(name string)) { run("portable") }
