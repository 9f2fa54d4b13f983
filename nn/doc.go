// Package nn describes models: dense networks, and any function of named parameters.
//
// A model says what it needs, an affine map or a parameter, and never where the numbers come
// from. So one description serves every prior, family and estimator.
//
// The models are [Network] (see [MLP]), [Formula], [Parametric] and [Waves]; implement [Model] for another.
// A network sees [Feature]s of its inputs, which [Standard] and [Ramps] make and a [Batch] computes.
// A [Draw] is a network with fixed weights, for prediction.
package nn
