package main

import "slices"

// A value is a node's result in one of the interleaved copies of a kernel's body.
type value struct {
	node V
	copy int
}

func valueOf(n V, c int) value {
	if n.invariant() {
		return value{n, 0}
	}
	return value{n, c}
}

// An action is one instruction of a body, with its registers chosen.
type action struct {
	value
	kind actionKind
	dst  vec
	src  []vec
	slot int
}

type actionKind int

const (
	execute actionKind = iota
	spill
	unspill
)

// An allocator gives registers to the values of a straight-line body. When they run out it evicts
// the value that is needed last. Invariants are not spilled but loaded afresh.
type allocator struct {
	m       machine
	pinned  map[V]vec       // invariants that stay in registers of their own
	holder  []value         // what each of the other registers holds
	uses    map[value][]int // the steps that have yet to read each value
	slots   map[value]int
	now     int
	actions []action
}

// allocate interleaves copies of a program in the registers from 0 up to registers. It returns
// the actions and the number of spill slots.
func allocate(m machine, program []V, copies, registers int, pinned map[V]vec) ([]action, int) {
	a := allocator{
		m: m, pinned: pinned, holder: make([]value, registers),
		uses: map[value][]int{}, slots: map[value]int{},
	}
	var steps []value
	for _, n := range program {
		for c := range copies {
			for _, x := range n.args {
				a.uses[valueOf(x, c)] = append(a.uses[valueOf(x, c)], len(steps))
			}
			steps = append(steps, value{n, c})
		}
	}
	for a.now = range steps {
		a.step(steps[a.now])
	}
	return a.actions, len(a.slots)
}

func (a *allocator) step(v value) {
	var src []vec
	for _, x := range v.node.args {
		src = append(src, a.fetch(valueOf(x, v.copy), src))
	}
	for _, x := range v.node.args {
		a.uses[valueOf(x, v.copy)] = a.uses[valueOf(x, v.copy)][1:]
	}
	act := action{value: v, src: src}
	if v.node.op != opStore {
		reusable := a.m.overwrites(v.node.op, src)
		if i := slices.IndexFunc(reusable, a.free); i >= 0 {
			act.dst = reusable[i]
		} else {
			act.dst = a.vacate(src)
		}
		a.holder[act.dst] = v
	}
	a.actions = append(a.actions, act)
}

func (a *allocator) free(r vec) bool { return int(r) < len(a.holder) && len(a.uses[a.holder[r]]) == 0 }

// fetch brings v to a register, leaving those in keep alone.
func (a *allocator) fetch(v value, keep []vec) vec {
	if r, ok := a.pinned[v.node]; ok {
		return r
	}
	if r := slices.Index(a.holder, v); r >= 0 {
		return vec(r)
	}
	r := a.vacate(keep)
	a.holder[r] = v
	if v.node.invariant() {
		a.actions = append(a.actions, action{value: v, dst: r})
	} else {
		a.actions = append(a.actions, action{kind: unspill, dst: r, slot: a.slots[v]})
	}
	return r
}

// vacate returns a register outside keep that may be overwritten.
func (a *allocator) vacate(keep []vec) vec {
	best, farthest := vec(0), -1
	for i, v := range a.holder {
		r := vec(i)
		if slices.Contains(keep, r) {
			continue
		}
		if a.free(r) {
			return r
		}
		distance := a.uses[v][0] - a.now
		if v.node.invariant() {
			distance *= 100 // It costs no store.
		}
		if distance > farthest {
			best, farthest = r, distance
		}
	}
	v := a.holder[best]
	if _, saved := a.slots[v]; !saved && !v.node.invariant() {
		a.slots[v] = len(a.slots)
		a.actions = append(a.actions, action{kind: spill, dst: best, slot: a.slots[v]})
	}
	return best
}
