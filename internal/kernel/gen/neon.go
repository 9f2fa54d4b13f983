package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/gotypes"
)

// neon is the machine for arm64. R0 to R11 are the gprs, R12 is scratch and R13 points at the pool.
type neon struct {
	source
	constants   []uint32
	signature   *gotypes.Signature
	count       gpr
	mask        vec
	labels      int
	poolPointer bool   // whether R13 is known to be set
	scratchSum  string // the registers whose sum is known to be in R12
}

func (n *neon) shape() shape { return shape{"NEON", 4, 32} }

func (n *neon) assembly() []byte {
	var s source
	s.line("%s//go:build !purego\n\n#include \"textflag.h\"\n%s", header, n.String())
	// Constants follow the fixed part of the pool as whole vectors, which load in one instruction.
	for i, bits := range n.constants {
		if i < poolFixed {
			s.line("DATA pool<>+%d(SB)/4, $%#08x", 4*i, bits)
			continue
		}
		for half := range 2 {
			s.line("DATA pool<>+%d(SB)/8, $0x%08[2]x%08[2]x", neonPoolOffset(i)+8*half, bits)
		}
	}
	s.line("GLOBL pool<>(SB), RODATA|NOPTR, $%d", neonPoolOffset(len(n.constants)))
	return []byte(s.String())
}

func neonPoolOffset(word int) int { return 16*word - 12*poolFixed }

func (n *neon) emit(format string, args ...any) { n.line("\t"+format, args...) }

// An encoding is an instruction that Go's assembler lacks, with its register fields zero.
type encoding struct {
	name string
	word uint32
}

// encode emits e on a destination and one or two sources.
func (n *neon) encode(e encoding, registers ...vec) {
	var names []string
	for i, r := range registers {
		e.word |= uint32(r) << []int{0, 5, 16}[i]
		names = append(names, fmt.Sprint("v", r))
	}
	n.emit("WORD $%#08x // %s %s", e.word, e.name, commas(names))
}

var neonEncodings = map[op]encoding{
	opAdd: {"fadd", 0x4e20d400}, opSub: {"fsub", 0x4ea0d400}, opMul: {"fmul", 0x6e20dc00},
	opDiv: {"fdiv", 0x6e20fc00}, opFMA: {"fmla", 0x4e20cc00}, opFNMA: {"fmls", 0x4ea0cc00},
	opSqrt: {"fsqrt", 0x6ea1f800}, opMin: {"fmin", 0x4ea0f400}, opMax: {"fmax", 0x4e20f400},
	opIfLess: {"fcmgt", 0x6ea0e400}, opIfLessEq: {"fcmge", 0x6e20e400}, opIfEqual: {"fcmeq", 0x4e20e400},
	opToFloat: {"scvtf", 0x4e21d800}, opAnd: {"and", 0x4e201c00}, opOr: {"orr", 0x4ea01c00},
	opXor: {"eor", 0x6e201c00}, opAddInt: {"add", 0x4ea08400}, opMulInt: {"mul", 0x4ea09c00},
	opInverseRoot: {"frsqrte", 0x6ea1d800},
}

func (n *neon) frame(c gotypes.Component) string { return frameAddress(c).Asm() }

func (n *neon) operand(o operand) string {
	switch o := o.(type) {
	case gpr:
		return fmt.Sprint("R", int(o))
	case arg:
		return n.frame(n.signature.Params().Lookup(string(o)))
	}
	return fmt.Sprint("$", o)
}

// mem returns a as an operand. An index is first added to the base, in R12.
func (n *neon) mem(a address) string {
	if !a.indexed {
		return fmt.Sprintf("%d(R%d)", a.offset, a.base)
	}
	if sum := fmt.Sprintf("R%d, R%d", a.index, a.base); sum != n.scratchSum {
		n.emit("ADD %s, R12", sum)
		n.scratchSum = sum
	}
	return fmt.Sprintf("%d(R12)", a.offset)
}

// pointer leaves a in R12, for instructions that take no offset.
func (n *neon) pointer(a address) {
	n.emit("MOVD $%s, R12", n.mem(a))
	n.scratchSum = ""
}

func (n *neon) pool(offset int) string {
	if !n.poolPointer {
		n.emit("MOVD $pool<>(SB), R13")
		n.poolPointer = true
	}
	return fmt.Sprintf("%d(R13)", offset)
}

func (n *neon) function(name, signature string, spills int) {
	n.signature = must(gotypes.ParseSignature("func" + signature))
	n.poolPointer, n.scratchSum = false, ""
	n.line("\n// func %s%s", name, signature)
	if spills == 0 {
		n.line("TEXT ·%s(SB), NOSPLIT, $0-%d", name, n.signature.Bytes())
	} else {
		n.line("TEXT ·%s(SB), $%d-%d", name, 16*spills+16, n.signature.Bytes())
		n.emit("ADD $16, RSP, R%d", spillPointer)
	}
}

func (n *neon) ret()              { n.emit("RET") }
func (n *neon) jump(label string) { n.emit("B %s", label) }

func (n *neon) label(name string) {
	n.line("\n%s:", name)
	n.poolPointer, n.scratchSum = false, ""
}

func (n *neon) jumpIf(a gpr, r relation, b operand, label string) {
	n.emit("CMP %s, R%d", n.operand(b), a)
	n.emit("%s %s", []string{less: "BLT", atLeast: "BGE", equal: "BEQ", unequal: "BNE"}[r], label)
}

func (n *neon) integer(o intOp, dst gpr, src operand) {
	n.emit("%s %s, R%d", []string{mov: "MOVD", add: "ADD", sub: "SUB", mul: "MUL", shl: "LSL", and: "AND"}[o], n.operand(src), dst)
	n.scratchSum = ""
}

func (n *neon) setArg(name arg, src gpr) { n.emit("MOVD R%d, %s", src, n.operand(name)) }
func (n *neon) pause()                   { n.emit("YIELD") }

func (n *neon) loadInt32(dst gpr, src address) {
	n.emit("MOVW %s, R%d", n.mem(src), dst)
	n.scratchSum = ""
}

func (n *neon) load64(dst gpr, src address) {
	n.emit("MOVD %s, R%d", n.mem(src), dst)
	n.scratchSum = ""
}

func (n *neon) store64(dst address, src gpr) { n.emit("MOVD R%d, %s", src, n.mem(dst)) }

func (n *neon) takeLowest(dst, bits gpr) {
	n.emit("RBIT R%d, R%d", bits, dst)
	n.emit("CLZ R%d, R%[1]d", dst)
	n.emit("SUB $1, R%d, R12", bits)
	n.emit("AND R12, R%d", bits)
	n.scratchSum = ""
}

func (n *neon) prefetch(a address) {
	n.pointer(a)
	n.emit("PRFM (R12), PLDL1KEEP")
}

func (n *neon) load(dst vec, src address)  { n.emit("FMOVQ %s, F%d", n.mem(src), dst) }
func (n *neon) store(dst address, src vec) { n.emit("FMOVQ F%d, %s", src, n.mem(dst)) }
func (n *neon) folds(op, int) bool         { return false }
func (n *neon) foldFrom(address)           {}

func (n *neon) choosePart(count gpr, mask vec) {
	n.count, n.mask, n.scratchSum = count, mask, ""
	n.emit("MOVD $%s, R12", n.pool(4*poolWindow))
	n.emit("SUB R%d<<2, R12", count)
	n.emit("FMOVQ (R12), F%d", mask)
}

// eachLane emits an instruction, given its lane's number, for each lane of the part at a.
func (n *neon) eachLane(a address, instruction func(lane int)) {
	n.pointer(a)
	n.labels++
	done := fmt.Sprint("part", n.labels)
	for lane := range 4 {
		if lane > 0 {
			n.jumpIf(n.count, equal, imm(lane), done)
		}
		instruction(lane)
	}
	n.line("%s:", done)
}

func (n *neon) loadPart(dst vec, src address) {
	n.zero(dst)
	n.eachLane(src, func(lane int) { n.emit("VLD1.P 4(R12), V%d.S[%d]", dst, lane) })
}

func (n *neon) storePart(dst address, src vec) {
	n.eachLane(dst, func(lane int) { n.emit("VST1.P V%d.S[%d], 4(R12)", src, lane) })
}

func (n *neon) keepPart(dst, src vec) { n.compute(opAnd, 0, dst, src, n.mask) }

func (n *neon) zero(dst vec)        { n.emit("VMOVI $0, V%d.B16", dst) }
func (n *neon) move(dst, src vec)   { n.emit("VMOV V%d.B16, V%d.B16", src, dst) }
func (n *neon) laneNumbers(dst vec) { n.emit("FMOVQ %s, F%d", n.pool(4*poolLanes), dst) }

func (n *neon) constant(dst vec, bits uint32) {
	n.emit("FMOVQ %s, F%d", n.pool(neonPoolOffset(intern(&n.constants, bits))), dst)
}

func (n *neon) broadcast(dst vec, src address) {
	n.pointer(src)
	n.emit("VLD1R (R12), [V%d.S4]", dst)
}

func (n *neon) broadcastArg(dst vec, name arg) {
	n.emit("FMOVS %s, F%d", n.operand(name), dst)
	n.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (n *neon) overwrites(o op, src []vec) []vec {
	switch o {
	case opFMA, opFNMA:
		return src[2:]
	case opIfLess, opIfLessEq, opIfEqual:
		return comparedOnly(src)
	}
	return src
}

func (n *neon) compute(o op, bits uint32, dst vec, src ...vec) {
	switch e := neonEncodings[o]; o {
	case opFMA, opFNMA:
		if dst != src[2] {
			n.move(dst, src[2])
		}
		n.encode(e, dst, src[0], src[1])
	case opIfLess, opIfLessEq, opIfEqual:
		n.encode(e, dst, src[1], src[0])
		n.emit("VBSL V%d.B16, V%d.B16, V%d.B16", src[3], src[2], dst)
	case opShiftLeft:
		n.emit("VSHL $%d, V%d.S4, V%d.S4", bits, src[0], dst)
	case opShiftRight:
		n.emit("VUSHR $%d, V%d.S4, V%d.S4", bits, src[0], dst)
	case opShiftSigned:
		n.encode(encoding{fmt.Sprint("sshr #", bits), 0x4f000400 | (64-bits)<<16}, dst, src[0])
	default:
		n.encode(e, append([]vec{dst}, src...)...)
	}
}

func (n *neon) loadFactor(dst vec, src address) {
	if src.indexed && src.offset == 0 {
		n.emit("FMOVS (R%d)(R%d), F%d", src.base, src.index, dst)
	} else {
		n.emit("FMOVS %s, F%d", n.mem(src), dst)
	}
}

func (n *neon) addProduct(sum, v, factor vec) {
	n.encode(encoding{"fmla by lane 0", 0x4f801000}, sum, v, factor)
}

func (n *neon) addProductFrom(sum vec, v address, factor, scratch vec) {
	n.load(scratch, v)
	n.addProduct(sum, scratch, factor)
}

// nonzeroBits gives each lane that is zero its own bit, adds the lanes, and inverts the sum.
func (n *neon) nonzeroBits(dst gpr, v, zeros, scratch vec) {
	n.encode(neonEncodings[opIfEqual], v, v, zeros)
	n.emit("FMOVQ %s, F%d", n.pool(4*poolBits), scratch)
	n.compute(opAnd, 0, v, v, scratch)
	n.emit("VADDV V%d.S4, V%[1]d", v)
	n.emit("VMOV V%d.S[0], R%d", v, dst)
	n.emit("EOR $15, R%d", dst)
	n.scratchSum = ""
}

func (n *neon) addLanes(v, _ vec) {
	for range 2 {
		n.encode(encoding{"faddp", 0x6e20d400}, v, v, v)
	}
}

func (n *neon) storeFirst(dst address, src vec) { n.emit("FMOVS F%d, %s", src, n.mem(dst)) }
func (n *neon) returnFirst(src vec) {
	n.emit("FMOVS F%d, %s", src, n.frame(n.signature.Results().At(0)))
}

func (n *neon) loadQuads(dst vec, src ...address) { n.load(dst, src[0]) }

func (n *neon) interleave(dst, a, b vec, run int, high bool) {
	name := map[bool]string{false: "VZIP1", true: "VZIP2"}[high]
	n.emit("%s V%[3]d.%[2]s, V%[4]d.%[2]s, V%[5]d.%[2]s", name, []string{"S4", "D2"}[run-1], b, a, dst)
}
