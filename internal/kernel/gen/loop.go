package main

import "slices"

// A loop writes the assembly of an element-wise kernel: several vectors at a time, interleaved to
// hide the latency of long chains; then one at a time; then part of one. All three do the same
// arithmetic, so an element's result does not depend on where it is.
type loop struct {
	machine
	k        *K
	program  []V
	copies   int
	free     int // the vector registers below this are the allocator's
	pinned   map[V]vec
	counters map[string]vec // each is followed by its increment
	sums     vec            // the first of one for each copy
	pointed  string         // the slice in loopPointer
}

const (
	loopOffset   gpr = iota // bytes done
	loopLeft                // elements to do
	loopPointer             // a slice that has no register of its own
	loopPointers            // the first of those that have
)

// newLoop divides the registers between copies of the body and the first pins of its invariants.
func newLoop(m machine, k *K, copies, pins int) *loop {
	l := &loop{
		machine: m, k: k, program: k.program(), copies: copies, free: m.shape().vectors,
		pinned: map[V]vec{}, counters: map[string]vec{},
	}
	reserve := func(n int) vec {
		l.free -= n
		return vec(l.free)
	}
	for _, key := range k.streams() {
		l.counters[key] = reserve(2)
	}
	if k.sums {
		l.sums = reserve(copies)
	}
	for _, n := range l.invariants()[:pins] {
		l.pinned[n] = reserve(1)
	}
	return l
}

func (l *loop) invariants() (list []V) {
	for _, n := range l.program {
		for _, a := range n.args {
			if a.invariant() && !slices.Contains(list, a) {
				list = append(list, a)
			}
		}
	}
	return list
}

func (l *loop) spills() int {
	_, slots := allocate(l.machine, l.program, l.copies, l.free, l.pinned)
	return slots
}

// planLoop takes as many copies as fit, then pins as many invariants as cost no spill.
func planLoop(m machine, k *K) *loop {
	const fewestFree = 7 // four sources, a result, a mask and one to spare
	l := newLoop(m, k, 4, 0)
	for l.copies > 1 && l.free < fewestFree {
		l = newLoop(m, k, l.copies/2, 0)
	}
	for len(l.pinned) < len(l.invariants()) && l.free > fewestFree {
		next := newLoop(m, k, l.copies, len(l.pinned)+1)
		if next.spills() > l.spills() {
			break
		}
		l = next
	}
	return l
}

func (l *loop) write() {
	lanes, mask := l.shape().lanes, vec(l.free-1)
	many, manySlots := allocate(l.machine, l.program, l.copies, l.free, l.pinned)
	one, oneSlots := allocate(l.machine, l.program, 1, int(mask), l.pinned)
	l.function(l.k.private()+l.shape().name, l.k.assemblySignature(), max(manySlots, oneSlots))
	l.prologue()
	stage := func(name string, actions []action, copies int) {
		repeat(l, name, loopLeft, copies*lanes, func() {
			l.body(actions, false)
			l.integer(add, loopOffset, imm(copies*l.shape().bytes()))
		})
	}
	if l.copies > 1 {
		stage("many", many, l.copies)
	}
	stage("one", one, 1)
	l.jumpIf(loopLeft, equal, imm(0), "done")
	l.choosePart(loopLeft, mask)
	l.body(one, true)
	l.label("done")
	if l.k.sums {
		for c := 1; c < l.copies; c++ {
			l.compute(opAdd, 0, l.sums, l.sums, l.sums+vec(c))
		}
		l.move(1, l.sums)
		l.addLanes(1, 0)
		l.returnFirst(1)
	}
	l.ret()
}

func (l *loop) prologue() {
	l.integer(mov, loopOffset, imm(0))
	l.integer(mov, loopLeft, arg("n"))
	for i, name := range l.k.slices() {
		if r := loopPointers + gpr(i); r < spillPointer {
			l.integer(mov, r, arg(name))
		}
	}
	for _, key := range l.k.streams() {
		counter, increment := l.counters[key], l.counters[key]+1
		l.broadcastArg(increment, arg(key+"Step"))
		l.broadcastArg(counter, arg(key+"Start"))
		l.laneNumbers(0)
		l.compute(opMulInt, 0, 0, 0, increment)
		l.compute(opAddInt, 0, counter, counter, 0)
		l.constant(0, uint32(l.shape().lanes))
		l.compute(opMulInt, 0, increment, increment, 0)
	}
	for c := 0; l.k.sums && c < l.copies; c++ {
		l.zero(l.sums + vec(c))
	}
	for _, n := range l.invariants()[:len(l.pinned)] {
		l.execute(action{value: value{node: n}, dst: l.pinned[n]}, false)
	}
}

func (l *loop) body(actions []action, part bool) {
	l.pointed = ""
	for _, a := range actions {
		if a.folded != nil {
			l.foldFrom(l.place(*a.folded))
		}
		switch a.kind {
		case spill:
			l.store(l.place(a), a.dst)
		case unspill:
			l.load(a.dst, l.place(a))
		case execute:
			l.execute(a, part)
		}
	}
}

func (l *loop) execute(a action, part bool) {
	switch n := a.node; n.op {
	case opConst:
		l.constant(a.dst, n.bits)
	case opScalar:
		l.broadcastArg(a.dst, arg(n.name))
	case opLoad:
		loadVector(l, a.dst, l.place(a), part)
	case opStore:
		storeVector(l, l.place(a), a.src[0], part)
	case opCounter:
		counter := l.counters[n.name]
		l.move(a.dst, counter)
		l.compute(opAddInt, 0, counter, counter, counter+1)
	case opSum:
		term, sum := a.src[0], l.sums+vec(a.copy)
		if part {
			l.keepPart(a.dst, term)
			term = a.dst
		}
		l.compute(opAdd, 0, sum, sum, term)
	default:
		l.compute(n.op, n.bits, a.dst, a.src...)
	}
}

// place returns the address that an action loads from or stores to.
func (l *loop) place(a action) address {
	if a.kind != execute {
		return at(spillPointer, a.slot*l.shape().bytes())
	}
	base := loopPointers + gpr(slices.Index(l.k.slices(), a.node.name))
	if base >= spillPointer {
		if base = loopPointer; l.pointed != a.node.name {
			l.integer(mov, base, arg(a.node.name))
			l.pointed = a.node.name
		}
	}
	return atIndex(base, loopOffset, a.copy*l.shape().bytes())
}
