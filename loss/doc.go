// Package loss defines losses, each written once as a gorgonia expression. A likelihood is one
// more loss, its negative log density with all its constants.
//
// A loss sees targets and outputs in the user's own units.
//
//   - For numbers: [Squared], [Absolute], [Huber] and [Quantile].
//   - For classes: [Hinge], [ZeroOne], [Ranking] and [BoundedCrossEntropy].
//   - Likelihoods: [Gaussian], [StudentT], [Laplace], [Poisson], [NegativeBinomial], [Bernoulli] and [Categorical].
//   - Your own: [Formula], [Func], [Graph] and [Joint]. [Within] declares a range.
//
// [Parse] reads a loss from its name, a [Scorer] computes one at given outputs, and a [Mixture] averages
// a likelihood over draws. [Batch] and [Output] matter only to a new implementation of [Loss].
package loss
