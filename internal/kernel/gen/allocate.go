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
	// folded, if not nil, is the load or unspill that gives the source marked inMemory.
	folded *action
}

type actionKind int

const (
	execute actionKind = iota
	spill
	unspill
)

// An allocator gives registers to the values of a straight-line body. When they run out it evicts
// the value that is needed last. What can be loaded afresh is not spilled.
type allocator struct {
	m       machine
	fold    bool            // whether an instruction may read memory itself
	pinned  map[V]vec       // invariants that stay in registers of their own
	holder  []value         // what each of the other registers holds
	uses    map[value][]int // the steps that have yet to read each value
	stale   map[value]bool  // the elements that have been overwritten
	stack   []value         // what each spill slot holds
	now     int
	actions []action
}

// allocate interleaves copies of a program in the registers from 0 up to registers. It returns the actions
// and the number of spill slots. One copy serves for part of a vector too, so its loads stay apart.
func allocate(m machine, program []V, copies, registers int, pinned map[V]vec) ([]action, int) {
	a := allocator{
		m: m, fold: copies > 1, pinned: pinned, holder: make([]value, registers),
		uses: map[value][]int{}, stale: map[value]bool{},
	}
	var steps []value
	for _, n := range program {
		for c := 0; c < copies && n.op != opLoad; c++ { // an element is loaded when it is needed
			for _, x := range n.args {
				a.uses[valueOf(x, c)] = append(a.uses[valueOf(x, c)], len(steps))
			}
			steps = append(steps, value{n, c})
		}
	}
	for a.now = range steps {
		v := steps[a.now]
		if i := slices.IndexFunc(program, func(n V) bool { return n.op == opLoad && n.name == v.node.name }); i >= 0 && v.node.op == opStore {
			a.preserve(value{program[i], v.copy})
		}
		a.step(v)
	}
	return a.actions, len(a.stack)
}

// preserve takes an element out of memory that is about to be overwritten, if it is still needed.
func (a *allocator) preserve(old value) {
	if len(a.uses[old]) > 0 {
		a.fetch(old, nil)
	}
	a.stale[old] = true
}

func (a *allocator) step(v value) {
	act := action{value: v}
	for i, x := range v.node.args {
		x := valueOf(x, v.copy)
		if a.fold && act.folded == nil && a.m.folds(v.node.op, i) && a.rests(x) {
			load := a.reload(x)
			act.src, act.folded = append(act.src, inMemory), &load
		} else {
			act.src = append(act.src, a.fetch(x, act.src))
		}
	}
	if v.node.op != opStore {
		reusable := a.m.overwrites(v.node.op, act.src)
		if i := slices.IndexFunc(reusable, a.ends); i >= 0 {
			act.dst = reusable[i]
		} else {
			act.dst = a.vacate(act.src)
		}
		a.holder[act.dst] = v
	}
	for _, x := range v.node.args {
		a.uses[valueOf(x, v.copy)] = a.uses[valueOf(x, v.copy)][1:]
	}
	a.actions = append(a.actions, act)
}

// ends reports whether r is the allocator's, and no later step reads what it holds.
func (a *allocator) ends(r vec) bool {
	if r < 0 || int(r) >= len(a.holder) {
		return false
	}
	uses := a.uses[a.holder[r]]
	return len(uses) == 0 || uses[len(uses)-1] <= a.now
}

// rests reports whether v is in memory alone, and this step reads it once.
func (a *allocator) rests(v value) bool {
	uses := a.uses[v]
	return !v.node.invariant() && !slices.Contains(a.holder, v) && (len(uses) == 1 || uses[1] > a.now)
}

// reloadable reports whether v can be had again without being spilled.
func (a *allocator) reloadable(v value) bool {
	return v.node.invariant() || v.node.op == opLoad && !a.stale[v] || slices.Contains(a.stack, v)
}

func (a *allocator) reload(v value) action {
	if slot := slices.Index(a.stack, v); slot >= 0 {
		return action{kind: unspill, slot: slot}
	}
	return action{value: v}
}

// fetch brings v to a register, leaving those in keep alone.
func (a *allocator) fetch(v value, keep []vec) vec {
	if r, ok := a.pinned[v.node]; ok {
		return r
	}
	if r := slices.Index(a.holder, v); r >= 0 {
		return vec(r)
	}
	load := a.reload(v)
	load.dst = a.vacate(keep)
	a.holder[load.dst], a.actions = v, append(a.actions, load)
	return load.dst
}

// vacate returns a register outside keep that may be overwritten.
func (a *allocator) vacate(keep []vec) vec {
	best, farthest := vec(0), -1
	for i, v := range a.holder {
		r := vec(i)
		if slices.Contains(keep, r) {
			continue
		}
		if len(a.uses[v]) == 0 {
			return r
		}
		distance := a.uses[v][0] - a.now
		if a.reloadable(v) {
			distance *= 100 // It costs no store.
		}
		if distance > farthest {
			best, farthest = r, distance
		}
	}
	if v := a.holder[best]; !a.reloadable(v) {
		slot := slices.IndexFunc(a.stack, func(old value) bool { return len(a.uses[old]) == 0 })
		if slot < 0 {
			slot, a.stack = len(a.stack), append(a.stack, v)
		}
		a.stack[slot] = v
		a.actions = append(a.actions, action{kind: spill, dst: best, slot: slot})
	}
	return best
}
