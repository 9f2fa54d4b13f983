// Package gibbs fits Gibbs posteriors. A loss gives the risk R_n, the mean loss over n rows, and the
// risk and a prior π give the posterior exp(−α·n·R_n)·π. Fit finds the member ρ of a family that minimises
//
//	α·E_ρ R_n + KL(ρ‖π)/n.
//
// With a likelihood as the loss, α = 1 is Bayesian inference. A larger α trusts the data more.
//
// # Fitting
//
// [Fit] takes a [Problem] and [Settings], and returns a [Posterior]. A [Fitter] is a fit that can be
// paused, saved as a [Snapshot] and steered. [FitAll] runs several fits at once, and [Select] keeps the best.
//
// # Reading a fit
//
// [Posterior.Predict] describes the outputs, [Posterior.Forecast] new observations and [Posterior.Summary]
// the parameters. A [Predictor] does the same from the draws of any [Sampler], and gives every draw's outputs.
//
// # The exact posterior
//
// A [Target] is its log density, with the gradient. [NUTS] samples it, and so does [SMC], which also finds log Z and
// the modes of a small model. [Posterior.Diagnose] and [Chains.Diagnose] say when not to trust an answer, and
// [Posterior.LOO] scores one. [FitMixture] comes nearer to a network's posterior than one fit does.
//
// # Choosing α
//
// [DefaultAlpha] needs only the loss. [AlphaByValidation] and [AlphaBySafeBayes] aim at good predictions,
// and [AlphaByCoverage] and [AlphaByInformation] at honest intervals.
//
// # Certificates
//
// [Certify] trains a model together with a [Certificate], a bound on its risk on new rows.
// The bound covers the predictions of [Posterior.Randomised].
//
// # Where a fit starts
//
// A model of named parameters defaults to batches of 1,024 and no ramp. With up to 100 of them, it starts at the
// posterior's mode, after a search over the magnitude of each, and steps in proportion to the curvature there.
//
// A linear model starts from Newton's method, so that it need not crawl along correlated inputs, if it has all of
// these:
//
//   - a likelihood and a normal prior;
//   - the family Gaussian or Full, and no Ramp;
//   - at most 256 parameters;
//   - over 1,000 rows, with 100 for each parameter.
//
// Where Newton's method finds no mode, or the posterior is too wide to be nearly normal, the usual start and defaults
// apply.
//
// # Where a fit ends
//
// A parametric model, or a small linear one, goes on after Adam's steps until its ELBO settles. Each round maximises
// the ELBO over fresh draws by L-BFGS, and rounds take more draws until they gain little, or some seconds' work is
// spent. Converged says that the last round found less than a nat. That is a local maximum, which SMC can check.
//
// With Settings.Steps a fit takes just those, and one such round only judges a parametric model. Networks, learnt
// priors, gates and losses without a gradient have no rounds: their Converged says only that the risk has stopped
// falling fast.
//
// # How the samplers work
//
// The metric of NUTS is estimated from draws and their gradients, first those of the fit. Chains start twice as widely
// as the fit is spread.
//
// The particles of SMC start from the prior or, where that cannot be drawn from, from a wide normal. They move by
// Hamiltonian steps, and by jumps between modes. LogZ is bridge-sampled from the last particles where a normal overlaps
// them, and otherwise is the product of the weights, which can fall short by a few nats.
//
// # The accuracy of a prediction
//
// The sd of [Posterior.Predict] is exact for a linear model of up to 512 parameters. It is within about 5% for a small
// network, 12% up to 4,096 parameters, and 35% beyond, where it takes 32 draws: use [Posterior.Predictor] for more.
package gibbs
