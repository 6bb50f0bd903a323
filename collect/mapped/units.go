package mapped

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hindgain/hindgain/fault"
	"github.com/hindgain/hindgain/problem"
)

// conversion returns the factor from a column's unit to the signal's, or to SI
// if the problem gives the signal none that is known.
func (r *recording) conversion(t *term, key string, source problem.Source, header string) (float64, error) {
	name, sig := cmp.Or(source.Unit, header), t.signal
	from, known := problem.UnitNamed(name)
	to, wanted := problem.UnitNamed(sig.unit)
	// The user's own factor may already convert, or change what is measured.
	scaled := source.Scale != nil && math.Abs(*source.Scale) != 1
	for _, weight := range source.Sum {
		scaled = scaled || math.Abs(weight) != 1
	}
	alike := wanted && to.SI == from.SI
	switch {
	case !utf8.ValidString(name):
		return 0, fault.Input("%s: the unit of column %q is not UTF-8; save the file as CSV (UTF-8), or give log.signals.%s.unit", r.table.Path, t.header, key)
	case name == "" || name == sig.unit || source.Unit != "" && from == problem.Unit{SI: "1", Size: 1}:
		return 1, nil
	case !known && wanted && to.SI != "1" && !scaled:
		return 0, fault.Input("%s: column %q is in %s, which is not a known unit, and %s is in %s; give log.signals.%s a unit or a scale", r.table.Path, t.header, name, sig.name, sig.unit, key)
	case !known || from.Loose && source.Unit == "" && !alike:
		r.note("%s is in %s, which was not converted", t.header, name)
		if sig.unit == "" && !scaled {
			sig.unit = name
		}
		return 1, nil
	case wanted && !alike && !scaled && from.SI != "1" && to.SI != "1":
		return 0, fault.Input("%s: column %q is in %s but %s is in %s; correct the unit in the problem file, or convert with log.signals.%s.scale", r.table.Path, t.header, name, sig.name, sig.unit, key)
	}
	size, result := from.Size, from.SI
	if alike {
		size, result = from.Size/to.Size, sig.unit
	}
	if size != 1 && scaled && source.Unit == "" {
		return 0, fault.Input("%s: column %q is in %s, and log.signals.%s has its own factor; add unit: %s to convert to %s first, or unit: none not to", r.table.Path, t.header, name, key, name, result)
	}
	if size != 1 && source.Unit == "" {
		sig.converted = true
		r.note("%s was converted from %s to %s", t.header, name, result)
	}
	if sig.unit == "" && !scaled && result != "1" {
		sig.unit = result
	}
	return size, nil
}

// rescaled says whether the signal's values differ in size or zero from its columns'.
func (s *signal) rescaled() bool {
	return s.offset != 0 && s.role == state || slices.ContainsFunc(s.terms, func(t *term) bool { return math.Abs(t.weight) != 1 }) || len(s.terms) == 1 && s.terms[0].weight < 0
}

// checkPartners refuses to convert only one of a state and its reference, or of
// an input and its dither, when nothing says that they were logged differently.
func (r *recording) checkPartners() error {
	for _, partner := range r.signals {
		for _, s := range r.signals {
			if of, paired := partners[partner.role]; !paired || s.role != of || s.index != partner.index {
				continue
			}
			known, unknown := s, partner
			if s.bare && s.unit == "" && partner.converted {
				known, unknown = partner, s
			} else if !partner.bare || !s.rescaled() {
				continue
			}
			return fault.Input("%s: %s is converted, but nothing says how to read %s (column %q); give log.signals.%[3]s its unit or scale too, or unit: none if it needs neither",
				r.table.Path, known.key, unknown.key, unknown.terms[0].header)
		}
	}
	return nil
}

// checkAgainst refuses to pool a column with one, in another recording, that
// may be in another unit.
func (r *recording) checkAgainst(other *recording) error {
	for _, s := range r.signals {
		i := slices.IndexFunc(other.signals, func(o *signal) bool { return o.key == s.key })
		if i < 0 {
			continue
		}
		switch o := other.signals[i]; {
		case s.bare && o.converted:
			return fault.Input("%s: column %q has no unit, but in %s it has one that is converted; add the unit to its header, or give log.signals.%s.unit", r.table.Path, s.terms[0].header, other.table.Path, s.key)
		case s.unit != "" && o.unit != "" && !strings.EqualFold(s.unit, o.unit):
			return fault.Input("%s: column %q gives %s in %s, but %s gives it in %s; correct a header, so that the files agree", r.table.Path, s.terms[0].header, s.key, s.unit, other.table.Path, o.unit)
		}
	}
	return nil
}

// units returns the units of the states or the inputs, if any is known.
func (r *recording) units(role role) (units []string) {
	for _, s := range r.signals {
		if s.role == role {
			units = append(units, s.unit)
		}
	}
	if slices.Max(units) == "" {
		return nil
	}
	return units
}
