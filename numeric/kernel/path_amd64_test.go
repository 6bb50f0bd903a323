//go:build !purego

package kernel

// eachPath calls run with each path that this processor has selected.
func eachPath(run func(name string)) {
	hasVectors, hasWide := vectors, wide
	defer func() { vectors, wide = hasVectors, hasWide }()
	if hasWide {
		run("avx512")
	}
	if wide = false; hasVectors {
		run("avx2")
	}
	vectors = false
	run("portable")
}
