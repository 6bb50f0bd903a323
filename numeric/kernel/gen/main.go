//go:build generate

// Gen writes the assembly of package kernel. Run it with go generate.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, size := range []int{8, 4} {
		bits := 8 * size
		for _, t := range [][2]int{{4, 2}, {8, 1}, {1, 4}} {
			kernel(fmt.Sprintf("mul%dr%d", bits, t[0]),
				fmt.Sprintf("func(c, start, a, b *float%d, cRow, startRow, aRow, aCol, bRow, tiles, depth, width int)", bits),
				size, func(s isa) { mul(s, t[0], t[1]) })
		}
	}
	kernel("dot64", "func(x, y *float64, n int) float64", 8, dot)
	kernel("mulVec32", "func(dst, a, x *float32, rows, cols int)", 4, mulVec)
	kernel("axpy64", "func(y, x *float64, alpha float64, n int)", 8, axpy)
	const crossArgs = "func(sums *[24]float64, a, b *[]float64, from, n int)"
	kernel("cross1", crossArgs, 8, func(s isa) { cross(s, 1) })
	kernel("cross3", crossArgs, 8, func(s isa) { cross(s, 3) })
	declare("cross6", crossArgs) // AVX2 has too few registers
	finish(isa{64, 8}, func(s isa) { cross(s, 6) })
	kernel("tanh32", "func(x *float32, n int, table *[13]float32)", 4, tanh)
	kernel("tanhSlope32", "func(d, h *float32, n int)", 4, tanhSlope)
	kernel("adam32", "func(w, mean, square, x, y *float32, rows, cols int, rates *[6]float32)", 4, adam)
	build.Generate()
}

func dot(s isa) {
	sumProducts(s, arg("x"), arg("y"), arg("n"))
	result, _ := build.ReturnIndex(0).Resolve()
	s.op("VMOVS", xmm(0), result.Addr)
}

func mulVec(s isa) {
	dst, a, x, cols := arg("dst"), arg("a"), arg("x"), arg("cols")
	repeat(arg("rows"), func() {
		sumProducts(s, a, x, clone(cols))
		s.op("VMOVS", xmm(0), operand.Mem{Base: dst})
		build.ADDQ(operand.U8(s.size), dst)
		build.LEAQ(operand.Mem{Base: a, Index: cols, Scale: uint8(s.size)}, a)
	})
}

// sumProducts leaves a dot product in the first lane of register 0.
func sumProducts(s isa, x, y, n reg.Register) {
	for i := range 4 {
		s.zero(i)
	}
	s.sweep(n, 4, func(t step) {
		m := t.mask(6)
		s.load(t.at(x), 4, m)
		s.load(t.at(y), 5, m)
		s.fma(4, 5, t.slot)
	})
	s.op("VADDP", s.v(1), s.v(0), s.v(0))
	s.op("VADDP", s.v(3), s.v(2), s.v(2))
	s.op("VADDP", s.v(2), s.v(0), s.v(0))
	s.fold(0, 1)
	build.VEXTRACTF128(operand.U8(1), ymm(0), xmm(1))
	s.op("VADDP", xmm(1), xmm(0), xmm(0))
	build.VUNPCKHPD(xmm(0), xmm(0), xmm(1))
	if s.op("VADDP", xmm(1), xmm(0), xmm(0)); s.size == 4 {
		build.VMOVSHDUP(xmm(0), xmm(1))
		s.op("VADDP", xmm(1), xmm(0), xmm(0))
	}
}

func axpy(s isa) {
	y, x := arg("y"), arg("x")
	alpha, _ := build.Param("alpha").Resolve()
	s.broadcast(alpha.Addr, 0)
	s.sweep(arg("n"), 4, func(t step) {
		m := t.mask(3)
		s.load(t.at(x), 1, m)
		s.load(t.at(y), 2, m)
		s.fma(0, 1, 2)
		s.store(2, t.at(y), m)
	})
}

// cross writes the dot products of rows slices of a with four of b.
func cross(s isa, rows int) {
	const sliceHeader = 24
	from := arg("from")
	pointers := func(name string, count int) (p []reg.Register) {
		headers := arg(name)
		for i := range count {
			r := build.GP64()
			build.MOVQ(operand.Mem{Base: headers, Disp: i * sliceHeader}, r)
			build.LEAQ(operand.Mem{Base: r, Index: from, Scale: 8}, r)
			p = append(p, r)
		}
		return p
	}
	a, b := pointers("a", rows), pointers("b", 4)
	left, right := 4*rows, 5*rows // registers after the sums
	for i := range left {
		s.zero(i)
	}
	s.sweep(arg("n"), 1, func(t step) {
		m := t.mask(right)
		for i := range a {
			s.load(t.at(a[i]), left+i, m)
		}
		for j := range b {
			if j > 0 && !s.wide() {
				m = t.mask(right) // the last load overwrote it
			}
			s.load(t.at(b[j]), right, m)
			for i := range a {
				s.fma(left+i, right, 4*i+j)
			}
		}
	})
	sums := arg("sums")
	for i := range rows {
		// Each row is reduced in registers 0 to 3, which VHADDPD can encode.
		for j := range 4 {
			s.fold(4*i+j, right)
			if i > 0 {
				s.op("VMOVAP", ymm(4*i+j), ymm(j))
			}
		}
		s.op("VHADDP", ymm(1), ymm(0), ymm(0))
		s.op("VHADDP", ymm(3), ymm(2), ymm(2))
		build.VPERM2F128(operand.U8(0x21), ymm(2), ymm(0), ymm(1))
		build.VBLENDPD(operand.U8(0b1100), ymm(2), ymm(0), ymm(0))
		s.op("VADDP", ymm(1), ymm(0), ymm(0))
		s.op("VMOVUP", ymm(0), operand.Mem{Base: sums, Disp: 32 * i})
	}
}

// mul writes c = start + ab for a strip of c that is width elements wide and
// tiles×rows high. Strides are in bytes.
func mul(s isa, rows, vectors int) {
	const left, right, masksAt = 8, 9, 12 // registers after the sums
	edge, masks := s.edge(arg("width")), make([]mask, vectors)
	for j := range masks {
		masks[j] = s.mask(edge.Offset(j*s.bytes), masksAt+j, 1+j)
	}
	c, start, a := arg("c"), arg("start"), arg("a")
	aRow, aCol, bRow, aRow3 := arg("aRow"), arg("aCol"), arg("bRow"), build.GP64()
	build.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, aRow3)
	// eachSum visits the tile of the matrix at p, and moves p past it.
	eachSum := func(p reg.Register, stride string, visit func(sum int, at operand.Mem, m mask)) {
		by := arg(stride)
		for i := range rows {
			for j, m := range masks {
				visit(i*vectors+j, operand.Mem{Base: p, Disp: j * s.bytes}, m)
			}
			build.ADDQ(by, p)
		}
	}
	repeat(arg("tiles"), func() {
		eachSum(start, "startRow", func(sum int, at operand.Mem, m mask) { s.load(at, sum, m) })
		var quads []reg.Register // each addresses four rows of a
		for i := 0; i < rows; i += 4 {
			quads = append(quads, clone(a))
			build.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: uint8(min(rows, 4))}, a)
		}
		b := arg("b")
		repeat(arg("depth"), func() {
			for i := range rows {
				q := quads[i/4]
				s.broadcast([]operand.Mem{{Base: q}, {Base: q, Index: aRow, Scale: 1}, {Base: q, Index: aRow, Scale: 2}, {Base: q, Index: aRow3, Scale: 1}}[i%4], left)
				for j, m := range masks {
					if i == 0 {
						s.load(operand.Mem{Base: b, Disp: j * s.bytes}, right+j%2, m)
					}
					s.fma(left, right+j%2, i*vectors+j)
				}
			}
			for _, q := range quads {
				build.ADDQ(aCol, q)
			}
			build.ADDQ(bRow, b)
		})
		eachSum(c, "cRow", s.store)
	})
}

// constants broadcasts a table into the registers from 0 up.
func constants(s isa, name string, count int) {
	table := arg(name)
	for i := range count {
		s.broadcast(operand.Mem{Base: table, Disp: i * s.size}, i)
	}
}

// tanh follows tanhGo.
func tanh(s isa) {
	const p, q, high, low, x, square, top, bottom = 0, 6, 11, 12, 12, 13, 14, 15
	constants(s, "table", low)
	at, table := arg("x"), arg("table")
	s.sweep(arg("n"), 1, func(t step) {
		s.load(t.at(at), x, t.mask(square))
		// In this order of operands a NaN passes through.
		s.broadcast(operand.Mem{Base: table, Disp: low * s.size}, square)
		s.op("VMAXP", s.v(x), s.v(square), s.v(x))
		s.op("VMINP", s.v(x), s.v(high), s.v(x))
		s.op("VMULP", s.v(x), s.v(x), s.v(square))
		s.op("VMOVAP", s.v(p), s.v(top))
		s.op("VMOVAP", s.v(q), s.v(bottom))
		for i := 1; i < 6; i++ {
			s.op("VFMADD213P", s.v(p+i), s.v(square), s.v(top))
			s.op("VFMADD213P", s.v([]int{0, q + 1, q + 2, q + 3, q + 4, p + 5}[i]), s.v(square), s.v(bottom))
		}
		s.op("VMULP", s.v(top), s.v(x), s.v(x))
		s.op("VDIVP", s.v(bottom), s.v(x), s.v(x))
		s.store(x, t.at(at), t.mask(square))
	})
}

func tanhSlope(s isa) {
	d, h := arg("d"), arg("h")
	s.sweep(arg("n"), 2, func(t step) {
		m := t.mask(2)
		s.load(t.at(d), 0, m)
		s.load(t.at(h), 1, m)
		s.op("VMULP", s.v(1), s.v(1), s.v(1))
		s.op("VFNMADD231P", s.v(1), s.v(0), s.v(0))
		s.store(0, t.at(d), m)
	})
}

// adam follows adamGo.
func adam(s isa) {
	const keep1, take1, keep2, take2, rate, epsilon, factor, g, first, second, weight, spare = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	constants(s, "rates", factor)
	w, mean, square, x, y := arg("w"), arg("mean"), arg("square"), arg("x"), arg("y")
	repeat(arg("rows"), func() {
		s.broadcast(operand.Mem{Base: x}, factor)
		s.sweep(arg("cols"), 1, func(t step) {
			m := t.mask(spare)
			s.load(t.at(y), g, m)
			s.load(t.at(mean), first, m)
			s.load(t.at(square), second, m)
			s.load(t.at(w), weight, m)
			s.op("VMULP", s.v(factor), s.v(g), s.v(g))
			s.op("VMULP", s.v(keep1), s.v(first), s.v(first))
			s.fma(take1, g, first)
			s.op("VMULP", s.v(g), s.v(g), s.v(g))
			s.op("VMULP", s.v(keep2), s.v(second), s.v(second))
			s.fma(take2, g, second)
			s.store(first, t.at(mean), m)
			s.store(second, t.at(square), m)
			s.op("VADDP", s.v(epsilon), s.v(second), s.v(second))
			s.op(map[bool]string{true: "VRSQRT14P", false: "VRSQRTP"}[s.wide()], s.v(second), s.v(second))
			s.op("VMULP", s.v(second), s.v(first), s.v(first))
			s.op("VFNMADD231P", s.v(rate), s.v(first), s.v(weight))
			s.store(weight, t.at(w), m)
		})
		cols := arg("cols")
		for _, p := range []reg.Register{w, mean, square} {
			build.LEAQ(operand.Mem{Base: p, Index: cols, Scale: 4}, p)
		}
		build.ADDQ(operand.U8(4), x)
	})
}
