package offpolicy

import (
	"slices"
)

// monomial is a product of variables, listed in rising order with repeats.
type monomial []int

// monomials lists those of n variables with degree from lo to hi: by degree,
// and within degree 2 as the upper triangle of a matrix, row by row.
func monomials(n, lo, hi int) (all []monomial) {
	level := []monomial{{}}
	for degree := 1; degree <= hi; degree++ {
		var next []monomial
		for _, m := range level {
			for v := slices.Max(append(monomial{0}, m...)); v < n; v++ {
				next = append(next, m.times(monomial{v}))
			}
		}
		if level = next; degree >= lo {
			all = append(all, level...)
		}
	}
	return all
}

// countMonomials returns len(monomials(n, lo, hi)) without listing them.
func countMonomials(n, lo, hi int) (total float64) {
	level := 1.0
	for degree := 1; degree <= hi; degree++ {
		if level = level * float64(n+degree-1) / float64(degree); degree >= lo {
			total += level
		}
	}
	return total
}

func (m monomial) times(other monomial) monomial {
	product := slices.Concat(m, other)
	slices.Sort(product)
	return product
}

// key identifies the monomial in a map.
func (m monomial) key() string {
	runes := make([]rune, len(m))
	for i, v := range m {
		runes[i] = rune(v)
	}
	return string(runes)
}

// positions maps each monomial's key to its place in the list.
func positions(list []monomial) map[string]int {
	places := make(map[string]int, len(list))
	for i, m := range list {
		places[m.key()] = i
	}
	return places
}

// indices writes monomials as a gain file holds them.
func indices(list []monomial) [][]int {
	plain := make([][]int, len(list))
	for i, m := range list {
		plain[i] = m
	}
	return plain
}
