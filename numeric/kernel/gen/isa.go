//go:build generate

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa emits instructions for one vector width and one element type. Vector
// registers are numbered by hand, since AVX2 cannot encode those above 15.
type isa struct {
	bytes int // in a vector: 32 or 64
	size  int // of an element: 4 or 8
}

// kernel writes a function that runs body with AVX-512 if the variable wide
// is set, and with AVX2 if not.
func kernel(name, signature string, size int, body func(isa)) {
	declare(name, signature)
	build.CMPB(operand.NewDataAddr(operand.Symbol{Name: "·wide"}, 0), operand.U8(0))
	build.JEQ(operand.LabelRef("avx2"))
	finish(isa{64, size}, body)
	build.Label("avx2")
	finish(isa{32, size}, body)
}

func declare(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func finish(s isa, body func(isa)) {
	body(s)
	build.VZEROUPPER()
	build.RET()
}

func (s isa) wide() bool { return s.bytes == 64 }
func (s isa) lanes() int { return s.bytes / s.size }

func vector(spec reg.Spec, i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), spec) }
func xmm(i int) reg.Register                   { return vector(reg.S128, i) }
func ymm(i int) reg.Register                   { return vector(reg.S256, i) }

// v returns vector register i at the full width.
func (s isa) v(i int) reg.Register {
	if s.wide() {
		return vector(reg.S512, i)
	}
	return ymm(i)
}

// op emits an instruction whose name ends in S or D by the element type. The
// last operand is the destination.
func (s isa) op(stem string, operands ...operand.Op) {
	in := &ir.Instruction{Opcode: stem + map[int]string{4: "S", 8: "D"}[s.size], Operands: operands, ISA: []string{"AVX"}}
	in.Inputs = operands // all that the allocator needs: addresses stay live
	build.Instruction(in)
}

func (s isa) zero(i int) { s.op("VXORP", s.v(i), s.v(i), s.v(i)) }

// fma adds the product of registers a and b to register sum.
func (s isa) fma(a, b, sum int) { s.op("VFMADD231P", s.v(a), s.v(b), s.v(sum)) }

func (s isa) broadcast(from operand.Mem, to int) { s.op("VBROADCASTS", from, s.v(to)) }

// A mask selects the lanes that a move touches; nil selects all.
type mask reg.Register

// edge returns the address of a mask whose first n elements are set.
func (s isa) edge(n reg.Register) operand.Mem {
	at, back := build.GP64(), build.GP64()
	build.LEAQ(operand.NewDataAddr(operand.Symbol{Name: "·edge"}, 256), at)
	build.IMUL3Q(operand.U8(s.size), n, back)
	build.SUBQ(back, at)
	return operand.Mem{Base: at}
}

// mask loads a mask into vector register spare, which AVX-512 frees again by
// moving the mask to its mask register k.
func (s isa) mask(from operand.Mem, spare, k int) mask {
	s.load(from, spare, nil)
	if !s.wide() {
		return s.v(spare)
	}
	m := reg.Opmask.Lookup(reg.Index(k), reg.S64)
	if s.size == 4 {
		build.VPMOVD2M(s.v(spare), m)
	} else {
		build.VPMOVQ2M(s.v(spare), m)
	}
	return m
}

// load reads a vector, with zeros in the lanes that m leaves out.
func (s isa) load(from operand.Mem, to int, m mask) {
	switch {
	case m == nil:
		s.op("VMOVUP", from, s.v(to))
	case !s.wide():
		s.op("VMASKMOVP", from, m, s.v(to))
	case s.size == 4:
		build.VMOVUPS_Z(from, m, s.v(to))
	default:
		build.VMOVUPD_Z(from, m, s.v(to))
	}
}

func (s isa) store(from int, to operand.Mem, m mask) {
	switch {
	case m == nil:
		s.op("VMOVUP", s.v(from), to)
	case s.wide():
		s.op("VMOVUP", s.v(from), m, to)
	default:
		s.op("VMASKMOVP", s.v(from), m, to)
	}
}

// fold adds the upper half of a 512-bit register to its lower half.
func (s isa) fold(i, spare int) {
	if s.wide() {
		build.VEXTRACTF64X4(operand.U8(1), s.v(i), ymm(spare))
		s.op("VADDP", ymm(spare), ymm(i), ymm(i))
	}
}

var labels int

func label(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprintf("%s%d", name, labels))
}

// repeat emits body under a count, which must be positive, and uses it up.
func repeat(count reg.Register, body func()) {
	top := label("loop")
	build.Label(string(top))
	body()
	build.DECQ(count)
	build.JNZ(top)
}

// step is one vector's worth of a sweep.
type step struct {
	slot int // its place in the unrolled loop
	at   func(base reg.Register) operand.Mem
	// mask returns the step's mask, which may occupy vector register spare.
	mask func(spare int) mask
}

// sweep emits body over n elements and uses n up: unroll vectors at a time,
// then single vectors, then what is left under a mask.
func (s isa) sweep(n reg.Register, unroll int, body func(step)) {
	offset := build.GP64()
	build.XORQ(offset, offset)
	at := func(slot int) func(reg.Register) operand.Mem {
		return func(base reg.Register) operand.Mem {
			return operand.Mem{Base: base, Index: offset, Scale: 1, Disp: slot * s.bytes}
		}
	}
	counts := []int{unroll, 1}
	for _, count := range counts[:min(unroll, 2)] {
		top, test := label("loop"), label("test")
		build.JMP(test)
		build.Label(string(top))
		for slot := range count {
			body(step{slot, at(slot), func(int) mask { return nil }})
		}
		build.ADDQ(operand.U32(count*s.bytes), offset)
		build.SUBQ(operand.U32(count*s.lanes()), n)
		build.Label(string(test))
		build.CMPQ(n, operand.U32(count*s.lanes()))
		build.JGE(top)
	}
	done := label("done")
	build.TESTQ(n, n)
	build.JZ(done)
	edge := s.edge(n)
	body(step{0, at(0), func(spare int) mask { return s.mask(edge, spare, 1) }})
	build.Label(string(done))
}

// arg loads an integer or pointer argument.
func arg(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}
