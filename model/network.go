package model

import (
	"slices"
	"sync"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
)

const networkKind = "network"

// Network is a mixture of Bayesian networks, with the encoding of its table and its calibration.
type Network struct {
	encoding *table.Encoding
	head     head
	members  []*gibbs.Posterior
	summary  NetworkSummary
	notes    []Note

	mu    sync.Mutex
	draws int      // how many were last asked for
	drawn ensemble // those draws
}

// Kind returns "network".
func (n *Network) Kind() string { return networkKind }

// Summary implements Model. The Report is a NetworkSummary.
func (n *Network) Summary() (Report, []Note) { return n.summary, slices.Clone(n.notes) }

// Encoding returns the way in which the network reads a table. The caller must not change it.
func (n *Network) Encoding() *table.Encoding { return n.encoding }

// Members returns the posteriors that are mixed, which the caller must not change. They take
// the inputs that Encoding gives, and predict the target after any transform.
func (n *Network) Members() []*gibbs.Posterior { return slices.Clone(n.members) }

// ensemble returns the given number of draws, which the seeds of the members fix.
func (n *Network) ensemble(draws int) ensemble {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.draws != draws {
		n.draws, n.drawn = draws, newEnsemble(draws, n.members...)
	}
	return n.drawn
}
