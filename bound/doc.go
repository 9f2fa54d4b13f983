// Package bound holds PAC-Bayes inequalities and the rates of tempered
// variational inference, as pure functions of numbers. Logarithms are natural.
//
// The inequalities ([Terms], [Recursive], [MonteCarlo]) bound the risk of a
// randomised predictor with high probability, from quantities that can be
// measured. They assume independent, identically distributed rows, a loss in
// [0, 1] and a prior that did not see the rows. They fail safe: given NaN or an
// argument outside its range, they return the vacuous bound 1.
//
// The hold-out bounds ([Binomial], [Betting], [ToleranceRank]) are for a predictor
// that did not see the rows. [OneDraw] extends them to one draw from a posterior that did.
//
// The theorems ([Theorem]) bound an average over data sets and involve the
// unknown truth. They serve simulations, and are not certificates.
//
// # Reading the theorems
//
// Here D_α is the Rényi divergence from the truth, r a rate, and c = (1+α)/(1−α). See docs/theory.md.
//
// By Markov's inequality, a fit puts on average at most c·r/t of its mass on {θ: D_α ≥ t} (Tail). The squared Hellinger
// distance ∫(√p − √q)² is at most D_α for α ≥ ½, and D_α·(1−α)/α below that.
//
// The direction of KL matters under misspecification: the truth comes first. For rows from N(0, 9), the model N(θ, 1)
// and α = 0.1, every θ has D_α ≥ 0.204, while the reversed KL would promise 0.073.
//
// For rows from N(θ₀, 1), a standard Cauchy prior and a Gaussian family, D_α = α(θ−θ₀)²/2. Taking ρ = N(θ₀, 1/n) gives
// the rate (ToyRate) and the squared error (SquaredError)
//
//	r = [½·log(nπ/2) + log(1+2θ₀²) + √(π/2)] / n,      E(θ−θ₀)² ≤ 2(1+α)/(α(1−α))·r,
//
// where π is the number. The true squared error is about (1 + 1/α)/n. The bound pays a logarithm for each parameter,
// here and in the other rates.
package bound
