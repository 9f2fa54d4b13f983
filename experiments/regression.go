package experiments

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/datasets"
	"github.com/temper/temper/variational/divergence"
)

// regression is a linear truth with standard normal inputs. It is fitted by models that use
// its first k inputs, a noise level of 1, standard normal priors and a mean-field family,
// for which the variational optimum and the divergences have closed forms.
type regression struct {
	theta []float64
	noise float64
}

// newRegression returns the truth whose coefficient j is j^(−decay).
func newRegression(inputs int, decay, noise float64) regression {
	r := regression{noise: noise}
	for j := range inputs {
		r.theta = append(r.theta, math.Pow(float64(j+1), -decay))
	}
	return r
}

// regressionSample holds rows Z = (X, y), and Z'Z, which is all that the closed forms need.
type regressionSample struct {
	rows datasets.Data
	gram *mat.SymDense
}

// sample returns n fresh rows.
func (r regression) sample(n int, rng *rand.Rand) regressionSample {
	d := len(r.theta)
	s := regressionSample{datasets.Data{X: make([]float32, 0, n*d), Inputs: d, Targets: 1}, mat.NewSymDense(d+1, nil)}
	row := make([]float64, d+1)
	z := mat.NewVecDense(d+1, row)
	for range n {
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		row[d] = floats.Dot(row[:d], r.theta) + r.noise*row[d]
		s.gram.SymRankOne(s.gram, 1, z)
		for _, x := range row[:d] {
			s.rows.X = append(s.rows.X, float32(x))
		}
		s.rows.Y = append(s.rows.Y, row[d])
	}
	return s
}

// elbo returns that of any mean field, up to the constant that fit leaves out.
func (s regressionSample) elbo(q meanField, alpha float64) (sum float64) {
	for i, a := range q {
		sum += alpha*(a.Mean*s.gram.At(i, s.rows.Inputs)-a.Var*s.gram.At(i, i)/2) - a.KL(divergence.Normal{Var: 1})
		for j, b := range q {
			sum -= alpha * a.Mean * b.Mean * s.gram.At(i, j) / 2
		}
	}
	return sum
}

// meanField holds the laws of the first few coefficients. The others are 0.
type meanField []divergence.Normal

// fit returns the variational optimum on k inputs, and its ELBO up to a constant that is the same for all k.
func (r regression) fit(gram *mat.SymDense, k int, alpha float64) (q meanField, elbo float64, err error) {
	precision, shift := mat.NewSymDense(k, nil), mat.NewVecDense(k, nil)
	precision.ScaleSym(alpha, gram.SliceSym(0, k))
	for j := range k {
		precision.SetSym(j, j, precision.At(j, j)+1)
		shift.SetVec(j, alpha*gram.At(j, len(r.theta)))
	}
	var mean mat.VecDense
	if err := mean.SolveVec(precision, shift); err != nil {
		return nil, 0, err
	}
	for j := range k {
		q = append(q, divergence.Normal{Mean: mean.AtVec(j), Var: 1 / precision.At(j, j)})
		elbo += (q[j].Mean*shift.AtVec(j) + math.Log(q[j].Var)) / 2
	}
	return q, elbo, nil
}

// distance returns ‖θ − θ₀‖², where each coefficient of θ lies z() standard deviations from its mean.
func (r regression) distance(q meanField, z func() float64) (sum float64) {
	for j, miss := range r.theta {
		if j < len(q) {
			miss -= q[j].Mean + z()*math.Sqrt(q[j].Var)
		}
		sum += miss * miss
	}
	return sum
}

// risk estimates the expected Rényi divergence of the joint law of (x, y) from the truth.
func (r regression) risk(q meanField, alpha float64, rng *rand.Rand) (mean float64) {
	const draws = 16
	variance := 1 - alpha + alpha*r.noise*r.noise
	for range draws {
		d := alpha * r.distance(q, rng.NormFloat64) / variance
		if alpha < 1 {
			d = math.Log1p((1-alpha)*d) / (1 - alpha)
		}
		mean += d / (2 * draws)
	}
	return mean + divergence.Normal{Var: 1}.Renyi(divergence.Normal{Var: r.noise * r.noise}, alpha)
}

// bound returns the oracle inequality for k inputs, at the member of the family that makes it least.
func (r regression) bound(th bound.Theorem, k, n int, alpha float64) float64 {
	unit := divergence.Normal{Var: 1}
	misfit, kl := divergence.Normal{Var: r.noise * r.noise}.KL(unit), 0.0
	variance := 1 / (1 + alpha*float64(n))
	for _, theta := range r.theta[:k] {
		misfit += (theta*theta*variance*variance + variance) / 2
		kl += divergence.Normal{Mean: theta * (1 - variance), Var: variance}.KL(unit)
	}
	return th.Oracle(misfit+floats.Dot(r.theta[k:], r.theta[k:])/2, kl)
}
