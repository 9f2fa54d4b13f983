package variational

// Inclusion returns, for each input of the first block, the probability that its gates are open:
// the lesser of its group's, and of the likeliest weight's to a unit with an open path to an output.
// Chain says that each layer feeds the next and nothing else.
func (q *Distribution) Inclusion(chain bool) []float64 {
	b, live := q.Blocks[0], q.liveUnits(chain)[0]
	inclusion := make([]float64, b.Inputs)
	for i := range inclusion {
		for u := range b.Units {
			if live[u] {
				inclusion[i] = max(inclusion[i], b.Gate(u*b.Inputs+i))
			}
		}
		if b.Group != nil {
			inclusion[i] = min(inclusion[i], sigmoid(b.GroupLogit[b.Group[i]]))
		}
	}
	return inclusion
}

// liveUnits says, for each block, which of its units have a path of kept weights to an output.
func (q *Distribution) liveUnits(chain bool) [][]bool {
	live := make([][]bool, len(q.Blocks))
	for k := len(q.Blocks) - 1; k >= 0; k-- {
		live[k] = make([]bool, q.Blocks[k].Units)
		feedsNext := chain && k+1 < len(q.Blocks) && q.Blocks[k+1].Inputs > 0
		for u := range live[k] {
			live[k][u] = !feedsNext || q.Blocks[k+1].uses(u, live[k+1])
		}
	}
	return live
}

// uses reports whether a kept weight leads from the input to a live unit.
func (b *Block) uses(input int, live []bool) bool {
	for u, alive := range live {
		if alive && b.Kept(u*b.Inputs+input) {
			return true
		}
	}
	return false
}

// Prune fixes every gate at Open or Closed, whichever is likelier. It also closes what has no open
// path to an output. Chain is as for Inclusion.
func (q *Distribution) Prune(chain bool) {
	for k, live := range q.liveUnits(chain) {
		b := q.Blocks[k]
		groups := filled(len(b.GroupLogit), Closed)
		for i := range b.Logit {
			unit := i - b.Units*b.Inputs
			if unit < 0 {
				unit = i / b.Inputs
			}
			if !live[unit] || !b.Kept(i) {
				b.Logit[i] = Closed
				continue
			}
			b.Logit[i] = Open
			if group := b.groupOf(i); group >= 0 {
				groups[group] = Open
			}
		}
		copy(b.GroupLogit, groups)
	}
}

// LoosenGroups makes the gates of open groups merely likely to be open, so that they can be learnt.
func (q *Distribution) LoosenGroups() {
	for _, b := range q.Blocks {
		for k, l := range b.GroupLogit {
			b.GroupLogit[k] = min(l, startGroupLogit)
		}
	}
}
