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

// Certification says how to certify. The zero value is ready to use. Choose its fields, and the seed,
// without looking at certificates of the same rows: the best of several runs is not covered.
type Certification struct {
	// Method defaults to LearntPrior.
	Method Method
	// Confidence is 1 less the chance that the certificate fails, Monte Carlo included. It defaults to 0.95.
	Confidence float64
	// DeltaMC is the part of that chance that goes to Monte Carlo. It defaults to a twentieth.
	DeltaMC float64
	// Draws is the least number of independent draws in a measurement, which takes whole passes over
	// the rows. It defaults to between 10 and 3,000 passes, by the network's size.
	Draws int
	// Tolerance, if positive, certifies the chance that |y − f| exceeds it.
	Tolerance float64
	// PriorFraction is the share of the rows that the prior may see. A learnt prior defaults to
	// between 0.3 and 0.7, more with more rows. The other methods set aside about 2√n rows, for scaling.
	PriorFraction float64
	// Stages is the number of posteriors of Recursive. By default the first sees about 200 rows.
	Stages int
	// Group, if not nil, labels the stored rows that depend on one another, as in [datasets.Splitter].
	// The bound then counts groups.
	Group []int32

	// Hidden, if not empty, lists the hidden widths of networks to compare, and PriorSDs the sds of every
	// parameter around the prior's mean. The bound pays for the number of combinations.
	Hidden   [][]int
	PriorSDs []float64
	// Activation is that of the networks, unless the problem has a model. Nil means nn.ReLU.
	Activation *nn.Activation
	// Image, if not zero, says that the inputs are pixels. One scale then serves them all, and a
	// learnt prior also trains on slightly moved copies of its own rows.
	Image Image
}

// MaxStages is the most stages of a recursive certificate, and MaxCertificateDraws the most draws.
const (
	MaxStages           = 20
	MaxCertificateDraws = 1_000_000_000
)

// gamma weighs the previous posterior's loss in a recursive bound.
const gamma = 0.5

// ErrPriorRows is how the prepare function of CertifyPrepared asks for more rows.
var ErrPriorRows = errors.New("the prior's rows are too few")

var errCertifyDiverged = fmt.Errorf("%w: lower the learning rate, or check the data for extreme values", ErrDiverged)

// Certify trains a network for the tightest certificate, and returns both.
//
// What it bounds follows from the problem's loss: the 0-1 risk for a classifier, 1 − AUC for ranking,
// and the loss itself if it declares a range. Any other loss needs a tolerance.
//
// It splits the rows itself, and fits the scaling and the prior to the prior's part alone. So it
// refuses what could have seen the rest: Settings.Start, a network's Features, a Prior, and Alpha. Give
// it inputs as they were collected; if an encoding must be learnt, use CertifyPrepared. The model
// defaults to a network that suits the method and the rows, and the settings to suit it.
func Certify(ctx context.Context, p Problem, s Settings, c Certification) (*Posterior, *Certificate, error) {
	if err := p.Data.Check(); err != nil {
		return nil, nil, err
	}
	return c.certify(ctx, storedRows(p.Data), func([]int) (Problem, error) { return p, nil }, s)
}

// CertifyPrepared is Certify for rows that are still to be encoded. Prepare is given the numbers of
// the prior's rows, must learn from those alone, and returns a problem whose data stores all the rows
// in order. It may leave those with no target out of view. After ErrPriorRows it is given twice as many.
func CertifyPrepared(ctx context.Context, rows int, prepare func(prior []int) (Problem, error), s Settings, c Certification) (*Posterior, *Certificate, error) {
	return c.certify(ctx, storedRows(datasets.Data{Y: make([]float64, rows), Targets: 1}), prepare, s)
}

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

func (c Certification) certify(ctx context.Context, rows []int32, prepare func([]int) (Problem, error), s Settings) (_ *Posterior, _ *Certificate, err error) {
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
	post.Loss, post.Seed, post.Rows, post.KL, post.Risk = p.Loss, s.Seed, cert.Rows, cert.KL, cert.inUnits(cert.EmpiricalRisk)
	post.ELBO = -post.Alpha*float64(post.Rows)*cert.EmpiricalRisk - post.KL
	return post, cert, nil
}

// Check returns an error if the certification is wrong whatever the data.
func (c Certification) Check() error {
	switch c = c.withDefaults(); {
	case !slices.Contains([]Method{LearntPrior, DataFree, Recursive}, c.Method):
		return fmt.Errorf("unknown method %q: use %s, %s or %s", c.Method, LearntPrior, DataFree, Recursive)
	case !(c.Confidence > 0 && c.Confidence < 1):
		return fmt.Errorf("the confidence is %v: it must lie between 0 and 1", c.Confidence)
	case !(c.DeltaMC > 0 && 1-c.Confidence-c.DeltaMC > 1e-15):
		return fmt.Errorf("the Monte Carlo delta is %v: it must lie between 0 and %.3g, which is 1 less the confidence", c.DeltaMC, 1-c.Confidence)
	case !(c.PriorFraction >= 0 && c.PriorFraction < 1):
		return fmt.Errorf("the prior fraction is %v: it must lie between 0 and 1", c.PriorFraction)
	case c.Stages < 0 || c.Stages > MaxStages || c.Stages > 0 && c.Method != Recursive:
		return fmt.Errorf("only the recursive method has stages, from 1 to %d", MaxStages)
	case c.Draws < 0 || c.Draws > MaxCertificateDraws:
		return fmt.Errorf("the number of draws is %d: it must lie from 1 to %d", c.Draws, MaxCertificateDraws)
	case slices.ContainsFunc(c.PriorSDs, func(sd float64) bool { return !(sd >= 1e-7 && sd <= 1e7) }):
		return fmt.Errorf("the prior's sds are %v: each must lie from 1e-7 to 1e7", c.PriorSDs)
	}
	return maths.CheckSetting("the tolerance", c.Tolerance)
}

// withDefaults fills in the defaults that do not depend on the data.
func (c Certification) withDefaults() Certification {
	c.Method, c.Confidence = cmp.Or(c.Method, LearntPrior), cmp.Or(c.Confidence, 0.95)
	c.DeltaMC = cmp.Or(c.DeltaMC, (1-c.Confidence)/20)
	return c
}

// checkCall checks all that is known before the rows are split.
func (c Certification) checkCall(s Settings, rows []int32) error {
	switch {
	case s.Start != nil:
		return errors.New("an earlier fit may have seen the bound's rows, so a certificate cannot start from one")
	case c.Group != nil && len(rows) > 0 && int(slices.Max(rows)) >= len(c.Group):
		return errors.New("there must be a group for each stored row")
	}
	_, err := s.complete(len(rows))
	return cmp.Or(err, c.Check())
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
		tooFew := errors.Is(err, ErrPriorRows) || err == nil && c.PriorFraction == 0 && 8*size <= len(all) && mayLackClasses(p, rows)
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
		return errors.New("a certificate chooses α and the prior itself: leave them unset, and give Certification.PriorSDs to compare scales")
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
	if c.data, c.prior, c.held = d, c.prior.only(keep), c.held.only(keep); len(c.prior) == 0 || len(c.held) == 0 {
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
	for _, network.Hidden = range c.Hidden {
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
	for j := 0; sameUnits && variance > 0 && j < len(features); j++ {
		features[j].Scale = 1 / math.Sqrt(variance)
	}
	return features
}
