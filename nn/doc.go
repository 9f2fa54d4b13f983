// Package nn describes models: networks of layers, and any function of named parameters.
//
// A model says what it needs, an affine map or a parameter, and never where the numbers come
// from. So one description serves every prior, family and estimator, and prediction too.
//
// The models are [Network] (see [MLP]), [ConvNet], [Formula], [Parametric] and [Waves]; implement [Model] for another.
// A [Scaled] model sees [Feature]s of its inputs, which [Standard] and [Ramps] make.
//
// Any model is fitted, pruned and certified. One that is made of the library's layers ([Params.Affine],
// [Activation.Apply], [Add], [Multiply], [Scale], [Select], [Concat], [MaxPool] and [MeanPool]) is saved and
// exported too.
package nn
