package latent

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/variational/divergence"
)

// Kind is the law of a column within a component.
type Kind string

// A Gaussian column holds any numbers, a Poisson column counts, and a
// Categorical column the codes 0, 1, 2, ... In all, NaN is a missing value.
const (
	Gaussian    Kind = "gaussian"
	Poisson     Kind = "poisson"
	Categorical Kind = "categorical"
)

// Limits on a model and its data.
const (
	MaxSize   = 200     // components, states or rank
	maxJoint  = 300     // Gaussian columns that share a full covariance
	MaxLevels = 100_000 // categories of a column
	MaxValue  = 1e100   // magnitude of a number
)

// Check says why x cannot be a value of this kind, if it cannot.
func (k Kind) Check(x float64) error {
	switch {
	case math.IsNaN(x):
		return nil
	case math.Abs(x) > MaxValue:
		return fmt.Errorf("%v is beyond the limit of %v", x, MaxValue)
	case k == Poisson && (x < 0 || x != math.Floor(x)):
		return fmt.Errorf("%v is not a count (0, 1, 2, ...)", x)
	case k == Categorical && (x < 0 || x != math.Floor(x) || x >= MaxLevels):
		return fmt.Errorf("%v is not a category (a whole number from 0 to %d)", x, MaxLevels-1)
	}
	return nil
}

// Emission says what law a row has within a component or a state, and gives its
// prior. The zero value is a Gaussian with full covariance, in any units.
type Emission struct {
	// Kinds holds the kind of each column, or one kind for all. Nil means Gaussian.
	Kinds []Kind
	// Diagonal makes the Gaussian columns independent within a component, as the
	// others are. Otherwise a row that lacks one of them is fitted as if it lacked all.
	Diagonal bool

	// Gaussian is the prior over the Gaussian columns; under Diagonal each column
	// takes its own entries of it. Nil means a prior at the data's mean, with Nu the
	// dimension plus 2, whose diagonal Scale and Kappa ≤ 1 maximise the ELBO. Each
	// value then stands for an interval as wide as the least gap between its column's
	// values (0.35% of the sd at least), so that no component collapses on repeats.
	Gaussian *NormalWishart
	// Poisson is the prior of a rate. Zero means an exponential with the column's mean.
	Poisson divergence.Gamma
	// Categorical is the prior concentration of each category. Zero means 1.
	Categorical float64
}

// NormalWishart is a law of a Gaussian's precision Λ and mean μ:
//
//	Λ ~ Wishart(Nu, Scale⁻¹),   μ ~ N(Mean, (Kappa·Λ)⁻¹)
type NormalWishart struct {
	Mean  []float64
	Kappa float64
	Nu    float64   // above the dimension less 1
	Scale []float64 // a positive definite matrix, row after row
}

// Covariance returns the inverse of the expected precision, Scale/Nu.
func (w NormalWishart) Covariance() *mat.SymDense {
	var cov mat.SymDense
	cov.ScaleSym(1/w.Nu, mat.NewSymDense(len(w.Mean), w.Scale))
	return &cov
}

// Check returns an error unless w is a proper law in d > 0 dimensions.
func (w NormalWishart) Check(d int) error {
	if len(w.Mean) != d || len(w.Scale) != d*d {
		return fmt.Errorf("a Gaussian over %d columns needs %d means and %d scales", d, d, d*d)
	}
	if !Positive(w.Kappa, w.Nu-float64(d-1)) || !Finite(w.Mean...) || !Finite(w.Scale...) ||
		!new(mat.Cholesky).Factorize(mat.NewSymDense(d, w.Scale)) {
		return fmt.Errorf("a Gaussian needs finite means, kappa above 0, nu above %d and a positive definite scale",
			d-1)
	}
	return nil
}

// Finite reports whether every x is a number whose sums cannot overflow.
func Finite(x ...float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return !(math.Abs(x) < 1e290) })
}

// Positive reports whether every x is Finite and above 0.
func Positive(x ...float64) bool {
	return Finite(x...) && !slices.ContainsFunc(x, func(x float64) bool { return x <= 0 })
}

// Component is a prior or posterior of one component's parameters. Each list
// follows the order of the columns of its kind.
type Component struct {
	// Gaussian has one entry for all Gaussian columns, or one for each if they are independent.
	Gaussian    []NormalWishart        `json:",omitempty"`
	Poisson     []divergence.Gamma     `json:",omitempty"`
	Categorical []divergence.Dirichlet `json:",omitempty"`
}

// Layout says which columns each part of a [Component] describes.
type Layout struct {
	Kinds    []Kind // one for each column
	Diagonal bool
}

// Columns returns the columns of a kind.
func (l Layout) Columns(kind Kind) []int {
	var columns []int
	for j, k := range l.Kinds {
		if k == kind {
			columns = append(columns, j)
		}
	}
	return columns
}

// Groups returns the columns of each entry of a component's Gaussian.
func (l Layout) Groups() [][]int {
	size := len(l.Kinds)
	if l.Diagonal {
		size = 1
	}
	return slices.Collect(slices.Chunk(l.Columns(Gaussian), size))
}

// Check returns an error unless there are columns, all of known kinds and within the limits.
func (l Layout) Check() error {
	if len(l.Kinds) == 0 {
		return errors.New("there are no columns")
	}
	for _, k := range l.Kinds {
		if k != Gaussian && k != Poisson && k != Categorical {
			return fmt.Errorf("%q is not an emission: use gaussian, poisson or categorical", k)
		}
	}
	if n := len(l.Columns(Gaussian)); n > maxJoint && !l.Diagonal {
		return fmt.Errorf("%d columns are beyond the limit of %d for a full covariance: use a diagonal one",
			n, maxJoint)
	}
	return nil
}

// Components is the posterior of a mixture's components or of a chain's states.
// They are in order of their means in the first column that is not categorical.
type Components struct {
	Layout
	List []Component
}

// Means returns the posterior mean of each column in component k. For a
// categorical column it is the most probable code.
func (c Components) Means(k int) []float64 {
	means := make([]float64, len(c.Kinds))
	for g, columns := range c.Groups() {
		for i, j := range columns {
			means[j] = c.List[k].Gaussian[g].Mean[i]
		}
	}
	for i, j := range c.Columns(Poisson) {
		means[j] = c.List[k].Poisson[i].Shape / c.List[k].Poisson[i].Rate
	}
	for i, j := range c.Columns(Categorical) {
		counts := c.List[k].Categorical[i]
		means[j] = float64(slices.Index(counts, slices.Max(counts)))
	}
	return means
}

// Check returns an error unless every component is a proper law that fits the layout.
func (c Components) Check() error {
	if err := c.Layout.Check(); err != nil {
		return err
	}
	if len(c.List) == 0 || len(c.List) > MaxSize {
		return fmt.Errorf("there must be from 1 to %d components", MaxSize)
	}
	groups := c.Groups()
	for _, one := range c.List {
		if len(one.Gaussian) != len(groups) || len(one.Poisson) != len(c.Columns(Poisson)) ||
			len(one.Categorical) != len(c.Columns(Categorical)) {
			return errors.New("a component does not match the columns")
		}
		for g, w := range one.Gaussian {
			if err := w.Check(len(groups[g])); err != nil {
				return err
			}
		}
		for _, rate := range one.Poisson {
			if !Positive(rate.Shape, rate.Rate, rate.Shape/rate.Rate) {
				return errors.New("a Poisson rate needs a positive shape and rate")
			}
		}
		for i, counts := range one.Categorical {
			if len(counts) == 0 || len(counts) != len(c.List[0].Categorical[i]) || !Positive(counts...) {
				return errors.New("a categorical needs a positive concentration for each category")
			}
		}
	}
	return nil
}
