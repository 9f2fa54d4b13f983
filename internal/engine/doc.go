// Package engine runs a gorgonia graph as a flat plan of kernel calls over preallocated buffers.
//
// gorgonia builds the graph and differentiates it. The graph holds no randomness and no state:
// whatever changes between runs is a leaf, whose numbers the caller supplies.
//
// # Why a plan
//
// gorgonia's own machine costs about 2 µs an op, allocates, and panics in a goroutine that nothing can recover.
// So [Compile] walks the graph once into a list of closures over preallocated buffers,
// and a training step allocates nothing.
//
//   - Element-wise ops become kernel calls. Neighbours of one size run together, tile by tile.
//   - A buffer is reused as soon as its last reader has run.
//   - Steps that touch none of one another's results go to the threads together.
//   - Custom ops are engine.Op values, which gorgonia sees as SDOps. Any other op runs through its own Do.
//
// # Traps in gorgonia v0.9.18
//
//   - It panics at start-up with an old assume-no-moving-gc: go.mod requires a newer one; a replace would not reach
//     importers.
//   - Graphs share pools and constants: graphs are built under one lock; plans run without it.
//   - Leaves of one name and shape are merged, and random ops use the clock: leaves are numbered, and noise is a leaf.
//   - The gradients of InverseSqrt and Log2 are wrong; LogSumExp and SoftMax fail on some shapes or overflow: built-in
//     losses avoid them, and a user's graph is checked against finite differences.
//   - A graph has one batch size, and takes a batch of one for a scalar: batches are padded, and have at least two
//     rows.
//
// # Shards
//
// The steps of a small network are too short to hand out one by one. Its batch is cut into two to four shards, each of
// which one thread takes forwards and backwards, and their gradients are added (shards.go). The number of shards
// depends on the graph alone, so one thread gives the same sums.
package engine
