package plant

import (
	"maps"
	"slices"

	"github.com/hindgain/hindgain/problem"
)

// constants copies the file's parameters into the variables that hold their
// defaults, and refuses any other name.
func (f *File) constants(variables map[string]*float64) error {
	names := slices.Sorted(maps.Keys(variables))
	for _, name := range slices.Sorted(maps.Keys(f.Parameters)) {
		if err := problem.CheckName("parameters."+name, name, names...); err != nil {
			return err
		}
		*variables[names[problem.Index(names, name)]] = f.Parameters[name]
	}
	return nil
}
