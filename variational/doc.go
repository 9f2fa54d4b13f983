// Package variational holds the priors over a model's parameters, the families that approximate
// a Gibbs posterior, and the gradient step that moves a member of a family towards it.
//
// Most programs only choose a [Prior] ([Normal], [Cauchy], [Laplace] or [LogDensity]) and a [Family]
// ([Gaussian], [SpikeSlab], [Isotropic] or [Full]) for a gibbs.Problem.
//
// A [Distribution] is a member of a family with its prior, in a [Block] for each layer or named parameter.
// A [Learner] trains one, or the [Part] of it that is still open.
package variational
