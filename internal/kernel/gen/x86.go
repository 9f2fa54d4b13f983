package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	avo "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 is the machine for AVX2 with FMA and BMI1 or, if wide, for AVX-512 F and DQ.
type x86 struct {
	ctx       *build.Context
	wide      bool
	constants []uint32
	mask      vec
	folded    avo.Mem
}

func newX86(wide bool) *x86 {
	x := &x86{ctx: build.NewContext(), wide: wide, constants: newPool()}
	x.ctx.ConstraintExpr("!purego")
	return x
}

func (x *x86) shape() shape {
	if x.wide {
		return shape{"AVX512", 16, 32}
	}
	return shape{"AVX2", 8, 16}
}

func (x *x86) assembly() []byte {
	x.ctx.StaticGlobal("pool")
	x.ctx.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, bits := range x.constants {
		x.ctx.AppendDatum(avo.U32(bits))
	}
	file := must(x.ctx.Result())
	check(pass.Compile.Execute(file))
	return must(printer.NewGoAsm(printer.Config{Name: "gen"}).Print(file))
}

// R15 is left alone, as dynamic linking uses it, and R14 is scratch.
var x86Registers = [gprs]reg.GPPhysical{
	reg.RAX, reg.RCX, reg.RDX, reg.RBX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13,
}

func sized(v vec, size reg.Spec) avo.Op { return reg.Vector.Lookup(reg.Index(v), size) }

func xmm(v vec) avo.Op { return sized(v, reg.S128) }

func (x *x86) v(v vec) avo.Op {
	if v == inMemory {
		return x.folded
	}
	if x.wide {
		return sized(v, reg.S512)
	}
	return sized(v, reg.S256)
}

func (x *x86) mem(a address) avo.Mem {
	m := avo.Mem{Base: x86Registers[a.base], Disp: a.offset}
	if a.indexed {
		m = m.Idx(x86Registers[a.index], 1)
	}
	return m
}

func (x *x86) pool(word int) avo.Mem { return avo.NewDataAddr(avo.NewStaticSymbol("pool"), 4*word) }

func frameAddress(c gotypes.Component) avo.Mem { return must(c.Resolve()).Addr }

func (x *x86) operand(o operand) avo.Op {
	switch o := o.(type) {
	case gpr:
		return x86Registers[o]
	case arg:
		return frameAddress(x.ctx.Param(string(o)))
	}
	return avo.I32(o.(imm))
}

func (x *x86) function(name, signature string, spills int) {
	x.ctx.Function(name)
	x.ctx.SignatureExpr("func" + signature)
	if spills == 0 {
		x.ctx.Attributes(attr.NOSPLIT)
	}
	if size := x.shape().bytes(); spills > 0 { // The stack is not aligned for vectors.
		x.ctx.LEAQ(x.ctx.AllocLocal((spills+1)*size).Offset(size-1), x.operand(spillPointer))
		x.integer(and, spillPointer, imm(-size))
	}
}

func (x *x86) ret() {
	x.ctx.VZEROUPPER()
	x.ctx.RET()
}

func (x *x86) label(name string) { x.ctx.Label(name) }
func (x *x86) jump(label string) { x.ctx.JMP(avo.LabelRef(label)) }

func (x *x86) jumpIf(a gpr, r relation, b operand, label string) {
	c := x.ctx
	c.CMPQ(x.operand(a), x.operand(b))
	[]func(avo.Op){less: c.JLT, atLeast: c.JGE, equal: c.JEQ, unequal: c.JNE}[r](avo.LabelRef(label))
}

func (x *x86) integer(o intOp, dst gpr, src operand) {
	c, s, d := x.ctx, x.operand(src), x.operand(dst)
	switch o {
	case mul:
		c.IMULQ(s, d)
	case shl:
		c.SHLQ(avo.U8(src.(imm)), d)
	default:
		[]func(_, _ avo.Op){mov: c.MOVQ, add: c.ADDQ, sub: c.SUBQ, and: c.ANDQ}[o](s, d)
	}
}

func (x *x86) setArg(name arg, src gpr)       { x.ctx.MOVQ(x.operand(src), x.operand(name)) }
func (x *x86) loadInt32(dst gpr, src address) { x.ctx.MOVLQSX(x.mem(src), x.operand(dst)) }
func (x *x86) prefetch(a address)             { x.ctx.PREFETCHT0(x.mem(a)) }
func (x *x86) pause()                         { x.ctx.PAUSE() }

func (x *x86) load64(dst gpr, src address)  { x.ctx.MOVQ(x.mem(src), x.operand(dst)) }
func (x *x86) store64(dst address, src gpr) { x.ctx.MOVQ(x.operand(src), x.mem(dst)) }

func (x *x86) takeLowest(dst, bits gpr) {
	x.ctx.TZCNTQ(x.operand(bits), x.operand(dst))
	x.ctx.BLSRQ(x.operand(bits), x.operand(bits))
}

func (x *x86) load(dst vec, src address)  { x.ctx.VMOVUPS(x.mem(src), x.v(dst)) }
func (x *x86) store(dst address, src vec) { x.ctx.VMOVUPS(x.v(src), x.mem(dst)) }
func (x *x86) foldFrom(a address)         { x.folded = x.mem(a) }

func (x *x86) folds(o op, i int) bool {
	return o == opAdd || o == opMul || o == opFMA || o == opFNMA || i == 1 && (o == opSub || o == opDiv)
}

func (x *x86) choosePart(count gpr, mask vec) {
	x.mask = mask
	x.ctx.LEAQ(x.pool(poolWindow), reg.R14)
	x.ctx.NEGQ(x.operand(count))
	x.ctx.VMOVUPS(avo.Mem{Base: reg.R14, Index: x86Registers[count], Scale: 4}, x.v(mask))
	x.ctx.NEGQ(x.operand(count))
	if x.wide {
		x.ctx.VPMOVD2M(x.v(mask), reg.K1)
	}
}

func (x *x86) loadPart(dst vec, src address) {
	if x.wide {
		x.ctx.VMOVUPS_Z(x.mem(src), reg.K1, x.v(dst))
	} else {
		x.ctx.VMASKMOVPS(x.mem(src), x.v(x.mask), x.v(dst))
	}
}

func (x *x86) storePart(dst address, src vec) {
	if x.wide {
		x.ctx.VMOVUPS(x.v(src), reg.K1, x.mem(dst))
	} else {
		x.ctx.VMASKMOVPS(x.v(src), x.v(x.mask), x.mem(dst))
	}
}

func (x *x86) keepPart(dst, src vec) { x.compute(opAnd, 0, dst, src, x.mask) }

func (x *x86) zero(dst vec)                   { x.compute(opXor, 0, dst, dst, dst) }
func (x *x86) move(dst, src vec)              { x.ctx.VMOVUPS(x.v(src), x.v(dst)) }
func (x *x86) laneNumbers(dst vec)            { x.ctx.VMOVUPS(x.pool(poolLanes), x.v(dst)) }
func (x *x86) broadcast(dst vec, src address) { x.ctx.VBROADCASTSS(x.mem(src), x.v(dst)) }
func (x *x86) broadcastArg(dst vec, name arg) { x.ctx.VBROADCASTSS(x.operand(name), x.v(dst)) }

func (x *x86) constant(dst vec, bits uint32) {
	x.ctx.VBROADCASTSS(x.pool(intern(&x.constants, bits)), x.v(dst))
}

func (x *x86) overwrites(o op, src []vec) []vec {
	switch o {
	case opFMA, opFNMA:
		return []vec{src[2], src[0], src[1]}
	case opIfLess, opIfLessEq, opIfEqual:
		if !x.wide {
			return comparedOnly(src)
		}
	}
	return src
}

type instruction = func(...avo.Op)

func (x *x86) compute(o op, bits uint32, dst vec, src ...vec) {
	if src[0] == inMemory { // the operation commutes, and memory must come second
		src = append([]vec{src[1], src[0]}, src[2:]...)
	}
	c, d, a := x.ctx, x.v(dst), x.v(src[0])
	switch o {
	case opFMA:
		x.fused(c.VFMADD231PS, c.VFMADD213PS, c.VFMADD132PS, dst, src[0], src[1], src[2])
	case opFNMA:
		x.fused(c.VFNMADD231PS, c.VFNMADD213PS, c.VFNMADD132PS, dst, src[0], src[1], src[2])
	case opIfLess, opIfLessEq, opIfEqual:
		predicate := map[op]avo.U8{opIfLess: 0x11, opIfLessEq: 0x12, opIfEqual: 0}[o]
		if x.wide {
			c.VCMPPS(predicate, x.v(src[1]), a, reg.K2)
			c.VBLENDMPS(x.v(src[2]), x.v(src[3]), reg.K2, d)
		} else {
			c.VCMPPS(predicate, x.v(src[1]), a, d)
			c.VBLENDVPS(d, x.v(src[2]), x.v(src[3]), d)
		}
	case opSqrt, opToFloat:
		map[op]instruction{opSqrt: c.VSQRTPS, opToFloat: c.VCVTDQ2PS}[o](a, d)
	case opInverseRoot:
		if x.wide {
			c.VRSQRT14PS(a, d)
		} else {
			c.VRSQRTPS(a, d)
		}
	case opShiftLeft, opShiftRight, opShiftSigned:
		map[op]instruction{opShiftLeft: c.VPSLLD, opShiftRight: c.VPSRLD, opShiftSigned: c.VPSRAD}[o](avo.U8(bits), a, d)
	case opMin, opMax: // Given a NaN, these return the operand that is written first.
		map[op]instruction{opMin: c.VMINPS, opMax: c.VMAXPS}[o](a, x.v(src[1]), d)
	default:
		map[op]instruction{
			opAdd: c.VADDPS, opSub: c.VSUBPS, opMul: c.VMULPS, opDiv: c.VDIVPS,
			opAnd: c.VANDPS, opOr: c.VORPS, opXor: c.VXORPS, opAddInt: c.VPADDD, opMulInt: c.VPMULLD,
		}[o](x.v(src[1]), a, d)
	}
}

// fused computes c ± a*b with the form that overwrites the addend, or one that overwrites a factor.
func (x *x86) fused(intoAddend, intoFactor, timesMemory instruction, dst, a, b, c vec) {
	switch {
	case dst == c:
		intoAddend(x.v(b), x.v(a), x.v(dst))
	case dst == a && b == inMemory:
		timesMemory(x.v(b), x.v(c), x.v(dst))
	case dst == a:
		intoFactor(x.v(c), x.v(b), x.v(dst))
	case dst == b:
		intoFactor(x.v(c), x.v(a), x.v(dst))
	default:
		x.move(dst, c)
		intoAddend(x.v(b), x.v(a), x.v(dst))
	}
}

func (x *x86) loadFactor(dst vec, src address) { x.broadcast(dst, src) }
func (x *x86) addProduct(sum, v, factor vec)   { x.compute(opFMA, 0, sum, v, factor, sum) }

func (x *x86) addProductFrom(sum vec, v address, factor, _ vec) {
	x.ctx.VFMADD231PS(x.mem(v), x.v(factor), x.v(sum))
}

func (x *x86) nonzeroBits(dst gpr, v, zeros, _ vec) {
	unequal, bits := avo.U8(4), x86Registers[dst].As32()
	if x.wide {
		x.ctx.VCMPPS(unequal, x.v(zeros), x.v(v), reg.K2)
		x.ctx.KMOVW(reg.K2, bits)
	} else {
		x.ctx.VCMPPS(unequal, x.v(zeros), x.v(v), x.v(v))
		x.ctx.VMOVMSKPS(x.v(v), bits)
	}
}

// addLanes needs registers below 16, which have the short encodings.
func (x *x86) addLanes(v, scratch vec) {
	c, y, s := x.ctx, sized(v, reg.S256), xmm(scratch)
	if x.wide {
		c.VEXTRACTF32X8(avo.U8(1), x.v(v), sized(scratch, reg.S256))
		c.VADDPS(sized(scratch, reg.S256), y, y)
	}
	c.VEXTRACTF128(avo.U8(1), y, s)
	c.VADDPS(s, xmm(v), xmm(v))
	c.VMOVHLPS(xmm(v), xmm(v), s)
	c.VADDPS(s, xmm(v), xmm(v))
	c.VMOVSHDUP(xmm(v), s)
	c.VADDSS(s, xmm(v), xmm(v))
}

func (x *x86) storeFirst(dst address, src vec) { x.ctx.VMOVSS(xmm(src), x.mem(dst)) }
func (x *x86) returnFirst(src vec)             { x.ctx.VMOVSS(xmm(src), frameAddress(x.ctx.ReturnIndex(0))) }

// loadQuads is for AVX2 only.
func (x *x86) loadQuads(dst vec, src ...address) {
	x.ctx.VMOVUPS(x.mem(src[0]), xmm(dst))
	x.ctx.VINSERTF128(avo.U8(1), x.mem(src[1]), x.v(dst), x.v(dst))
}

func (x *x86) interleave(dst, a, b vec, run int, high bool) {
	c := x.ctx
	forms := map[bool][]instruction{false: {c.VPUNPCKLDQ, c.VPUNPCKLQDQ}, true: {c.VPUNPCKHDQ, c.VPUNPCKHQDQ}}
	forms[high][run-1](x.v(b), x.v(a), x.v(dst))
}
