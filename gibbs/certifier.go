package gibbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/temper/temper/datasets"
	"github.com/temper/temper/internal/engine"
	"github.com/temper/temper/internal/maths"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/nn"
	"github.com/temper/temper/variational"
)

// certifier holds what the steps of one certificate share.
type certifier struct {
	Certification
	settings Settings
	family   variational.Family
	risk     risk
	data     datasets.Data
	features []nn.Feature
	networks []nn.Network
	// prior holds the units that the prior may see, and held those of the bound.
	prior, held units
}

func (c Certification) certify(
	ctx context.Context, rows []int32, prepare func([]int) (Problem, error), s Settings,
) (_ *Posterior, _ *Certificate, err error) {
	defer engine.Recover(&err)
	if err := c.checkCall(s, rows); err != nil {
		return nil, nil, err
	}
	c = c.withDefaults()
	r := &certifier{Certification: c, settings: s}
	p, err := r.split(shuffledUnits(rows, c.Group, s.Seed), prepare)
	if err != nil {
		return nil, nil, err
	}
	if err := r.adopt(p); err != nil {
		return nil, nil, err
	}
	cert := &Certificate{
		Confidence: c.Confidence, Delta: 1 - c.Confidence - c.DeltaMC, DeltaMC: c.DeltaMC, Method: c.Method,
		Loss: r.risk.name, Tolerance: c.Tolerance, Range: [2]float64{r.risk.low, r.risk.high},
		PriorRows: len(r.prior.rows()), Candidates: len(r.networks) * len(r.PriorSDs), Grouped: len(r.held.rows()) > len(r.held),
	}
	guess, err := r.risk.guess(r.held.view(r.data))
	if err != nil {
		return nil, nil, err
	}
	train := r.oneStep
	if c.Method == Recursive {
		train = r.recursive
	}
	post, err := train(ctx, cert)
	if err != nil {
		return nil, nil, err
	}
	if !maths.Finite(cert.KL + cert.EmpiricalRisk) {
		return nil, nil, errCertifyDiverged
	}
	cert.Bound, cert.Guess = cert.Recompute(), cert.inUnits(guess)
	if r.risk.name == ZeroOneRisk || r.risk.name == RankingRisk {
		cert.distrustLuck(1 - 1/float64(max(len(r.risk.outputs), 2)))
	}
	post.Loss, post.Seed = p.Loss, s.Seed
	post.Rows, post.KL, post.Risk = cert.Rows, cert.KL, cert.inUnits(cert.EmpiricalRisk)
	post.ELBO = -post.Alpha*float64(post.Rows)*cert.EmpiricalRisk - post.KL
	return post, cert, nil
}

// minUnits is the least number of independent rows or groups.
const minUnits = 8

// split divides the units between the prior and the bound, and prepares the problem from the prior's.
// Asking for more looks only at the prior's, so the bound's stay independent of them.
func (c *certifier) split(all units, prepare func([]int) (Problem, error)) (p Problem, err error) {
	n := float64(len(all))
	if len(all) < minUnits {
		return p, fmt.Errorf("a certificate needs at least %d independent rows or groups, and there are %d", minUnits, len(all))
	}
	fraction := min(max(2*math.Sqrt(n), 30)/n, 0.25)
	if c.Method == LearntPrior {
		fraction = min(max(0.2*math.Log10(n)-0.2, 0.3), 0.7)
	}
	for size := min(max(int(math.Round(cmp.Or(c.PriorFraction, fraction)*n)), 2), len(all)-1); ; size *= 2 {
		c.prior, c.held = all[:size], all[size:]
		var rows []int
		for _, row := range c.prior.rows() {
			rows = append(rows, int(row))
		}
		p, err = prepare(rows)
		mayGrow := err == nil && c.PriorFraction == 0 && 8*size <= len(all)
		tooFew := errors.Is(err, ErrPriorRows) || mayGrow && mayLackClasses(p, rows)
		if !tooFew || 8*size > 3*len(all) {
			return p, err
		}
	}
}

// mayLackClasses reports whether over 1% of the given stored rows are alone in their class there.
// That estimates the share of all rows whose class they lack.
func mayLackClasses(p Problem, rows []int) bool {
	if _, ok := p.Loss.(loss.Classifier); !ok || p.Data.Targets != 1 || slices.Max(rows) >= len(p.Data.Y) {
		return false
	}
	counts, alone := map[float64]int{}, 0
	for _, row := range rows {
		counts[p.Data.Y[row]]++
	}
	for class, count := range counts {
		if count == 1 && !math.IsNaN(class) {
			alone++
		}
	}
	return 100*alone > len(rows)
}

// adopt checks the problem, and fits the scaling of inputs and outputs to the prior's rows.
func (c *certifier) adopt(p Problem) (err error) {
	if err := c.adoptData(p.Data); err != nil {
		return err
	}
	if p.Alpha != 0 || p.Prior != nil {
		return errors.New("a certificate chooses α and the prior itself: leave them unset, " +
			"and give Certification.PriorSDs to compare scales")
	}
	if p.Loss == nil {
		p.Loss = loss.Squared{}
	}
	seen := c.prior.view(c.data)
	if c.risk, err = newRisk(p.Loss, c.Tolerance, seen); err != nil {
		return err
	}
	if c.count(c.held) == 0 {
		return errors.New("a ranking needs both classes among the rows that the prior does not see: give more rows")
	}
	c.features, c.family = scaling(seen, c.Image != Image{}), p.Family
	if c.family == nil {
		c.family = variational.Gaussian{}
	}
	return c.adoptModels(p.Model)
}

// adoptData keeps only the rows in view.
func (c *certifier) adoptData(d datasets.Data) error {
	if err := d.Check(); err != nil {
		return err
	}
	if d.Targets == 0 || d.Weight != nil {
		return errors.New("a certificate needs rows with targets and without weights")
	}
	if c.Image != (Image{}) && (c.Image.Width < 1 || c.Image.Height*c.Image.Width != d.Inputs) {
		return fmt.Errorf("%d inputs are not an image of %d by %d pixels", d.Inputs, c.Image.Height, c.Image.Width)
	}
	inView := make([]bool, len(d.Y)/d.Targets)
	for _, row := range storedRows(d) {
		if inView[row] {
			return fmt.Errorf("stored row %d is in view twice, and repeated rows are not independent", row)
		}
		inView[row] = true
	}
	keep := func(row int32) bool { return int(row) < len(inView) && inView[row] }
	c.data, c.prior, c.held = d, c.prior.only(keep), c.held.only(keep)
	if len(c.prior) == 0 || len(c.held) == 0 {
		return errors.New("too few rows have a target")
	}
	return nil
}

// adoptModels lists the candidates. A PriorSD of 0 stands for the default.
func (c *certifier) adoptModels(m nn.Model) error {
	if len(c.PriorSDs) == 0 {
		c.PriorSDs = []float64{0}
	}
	network, isNetwork := m.(nn.Network)
	if pointer, ok := m.(*nn.Network); ok {
		network, isNetwork = *pointer, true
	}
	switch {
	case m == nil:
		network.Activation = *cmp.Or(c.Activation, new(nn.ReLU))
	case !isNetwork:
		return errors.New("only an nn.Network can be certified, since each row must have a draw of the weights to itself")
	case network.Features != nil:
		return errors.New("a network's Features may have seen the bound's rows: leave them nil, and the prior's rows set them")
	case len(c.Hidden) == 0:
		c.Hidden = [][]int{network.Hidden}
	}
	if len(c.Hidden) == 0 {
		c.Hidden = c.defaultHidden()
	}
	for _, hidden := range c.Hidden {
		network.Hidden = hidden
		c.networks = append(c.networks, network)
	}
	return nil
}

// maxFeature limits a standardised input, whose scale may come from few rows.
const maxFeature = 5

// scaling returns centred features of about unit size on the rows of d.
func scaling(d datasets.Data, sameUnits bool) []nn.Feature {
	features := nn.Standard(d)
	var variance float64
	for j, f := range features {
		if f.Scale > 0 {
			variance += 1 / (f.Scale * f.Scale * float64(len(features)))
		}
		features[j].Min, features[j].Max = -maxFeature, maxFeature
	}
	if sameUnits && variance > 0 {
		for j := range features {
			features[j].Scale = 1 / math.Sqrt(variance)
		}
	}
	return features
}
