package main

import "slices"

type (
	// A gpr is one of the integer registers 0 to gprs-1.
	gpr int
	// A vec is a vector register.
	vec int
	// An imm is an integer constant.
	imm int
	// An operand is a gpr, an imm or, to be moved to a gpr, an arg.
	operand any
	// An arg is an argument of the function being written.
	arg string
)

// gprs is the number of integer registers that every machine has to spare.
const gprs = 12

// inMemory stands for a source that an instruction reads from memory.
const inMemory vec = -1

// spillPointer points at the spill slots, in a function that has some.
const spillPointer gpr = gprs - 1

// An address is base + index + offset, in bytes.
type address struct {
	base, index gpr
	indexed     bool
	offset      int
}

func at(base gpr, offset int) address { return address{base: base, offset: offset} }

func atIndex(base, index gpr, offset int) address { return address{base, index, true, offset} }

// An intOp updates an integer register.
type intOp int

const (
	mov intOp = iota
	add
	sub
	mul
	shl
	and
)

// A relation compares two signed integers.
type relation int

const (
	less relation = iota
	atLeast
	equal
	unequal
)

// A shape is what kernels must know about a machine.
type shape struct {
	name    string // the suffix of its functions
	lanes   int    // float32s in a vector
	vectors int    // vector registers
}

// bytes is the size of a vector.
func (s shape) bytes() int { return 4 * s.lanes }

// A machine writes assembly for one instruction set. Every kernel is written once, against this.
type machine interface {
	shape() shape

	// function starts a function with a Go parameter list and result, and room to spill vectors.
	function(name, signature string, spills int)
	ret()
	label(name string)
	jump(label string)
	jumpIf(a gpr, r relation, b operand, label string)

	integer(o intOp, dst gpr, src operand)
	setArg(name arg, src gpr)
	loadInt32(dst gpr, src address)
	load64(dst gpr, src address)
	store64(dst address, src gpr)
	// takeLowest clears the lowest set bit of bits, and puts its number in dst.
	takeLowest(dst, bits gpr)
	prefetch(a address)
	// pause tells the processor that it is in a loop that waits.
	pause()

	load(dst vec, src address)
	store(dst address, src vec)

	// choosePart selects the first count lanes, from 1 to all, for the three methods below. They
	// need count and mask to stay as they are. Lanes outside the part are read as zero.
	choosePart(count gpr, mask vec)
	loadPart(dst vec, src address)
	storePart(dst address, src vec)
	keepPart(dst, src vec)

	zero(dst vec)
	move(dst, src vec)
	constant(dst vec, bits uint32)
	laneNumbers(dst vec)
	broadcast(dst vec, src address)
	broadcastArg(dst vec, name arg)

	// compute applies an operation of the kernel language; bits is the length of a shift. Of the
	// sources' registers, dst may be only those that overwrites lists, best first.
	compute(o op, bits uint32, dst vec, src ...vec)
	overwrites(o op, src []vec) []vec
	// folds reports whether source i of an operation may be inMemory, and foldFrom says where the next such one is.
	folds(o op, i int) bool
	foldFrom(a address)

	// loadFactor loads one float32 for addProduct, which adds factor*v to sum.
	loadFactor(dst vec, src address)
	addProduct(sum, v, factor vec)
	addProductFrom(sum vec, v address, factor, scratch vec)
	// nonzeroBits sets bit i of dst if lane i of v differs from zeros, and clears the rest. It overwrites v.
	nonzeroBits(dst gpr, v, zeros, scratch vec)

	// addLanes leaves the sum of v's lanes in the first.
	addLanes(v, scratch vec)
	storeFirst(dst address, src vec)
	returnFirst(src vec)

	// loadQuads fills dst with four float32s from each address.
	loadQuads(dst vec, src ...address)
	// interleave takes, in each group of four lanes, the low or high halves of a and b, and
	// alternates between them every run lanes (1 or 2).
	interleave(dst, a, b vec, run int, high bool)
}

// repeat runs body while count is at least step, taking step from count each time.
func repeat(m machine, name string, count gpr, step int, body func()) {
	m.jumpIf(count, less, imm(step), name+"Done")
	m.label(name)
	body()
	m.integer(sub, count, imm(step))
	m.jumpIf(count, atLeast, imm(step), name)
	m.label(name + "Done")
}

// loadVector loads a whole vector or the chosen part of one.
func loadVector(m machine, dst vec, src address, part bool) {
	if part {
		m.loadPart(dst, src)
	} else {
		m.load(dst, src)
	}
}

// storeVector stores a whole vector or the chosen part of one.
func storeVector(m machine, dst address, src vec, part bool) {
	if part {
		m.storePart(dst, src)
	} else {
		m.store(dst, src)
	}
}

// loadStride loads an argument that counts float32s, as bytes.
func loadStride(m machine, dst gpr, name arg) {
	m.integer(mov, dst, name)
	m.integer(shl, dst, imm(2))
}

// comparedOnly lists the sources of a selection that its mask may overwrite.
func comparedOnly(src []vec) []vec {
	return slices.DeleteFunc(slices.Clone(src[:2]), func(v vec) bool { return slices.Contains(src[2:], v) })
}

// A machine's pool of constants starts with the lane numbers, a window that slides to make masks, and four single bits.
const (
	poolLanes  = 0
	poolWindow = 32 // 16 words of ones end here, and 16 of zeros begin
	poolBits   = 48
	poolFixed  = 52
)

func newPool() []uint32 {
	pool := make([]uint32, poolFixed)
	for i := range 16 {
		pool[poolLanes+i], pool[poolWindow-1-i] = uint32(i), 1<<32-1
	}
	copy(pool[poolBits:], []uint32{1, 2, 4, 8})
	return pool
}

// intern returns the position of a constant in the pool, adding it if it is new.
func intern(pool *[]uint32, bits uint32) int {
	if !slices.Contains((*pool)[poolFixed:], bits) {
		*pool = append(*pool, bits)
	}
	return poolFixed + slices.Index((*pool)[poolFixed:], bits)
}
