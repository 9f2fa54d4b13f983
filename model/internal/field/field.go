// Package field names the options that errors and notes mention.
package field

import "github.com/temper/temper/option"

// The options of training.
const (
	Target     option.Field = "Options.Target"
	Task       option.Field = "Options.Task"
	Ignore     option.Field = "Options.Ignore"
	Group      option.Field = "Options.Group"
	Time       option.Field = "Options.Time"
	Weight     option.Field = "Options.Weight"
	Costs      option.Field = "Options.Costs"
	Transform  option.Field = "Options.Transform"
	Conformal  option.Field = "Options.Conformal"
	Level      option.Field = "Options.Level"
	Model      option.Field = "Options.Model"
	Conv       option.Field = "Options.Conv"
	Hidden     option.Field = "Options.Hidden"
	Activation option.Field = "Options.Activation"
	Family     option.Field = "Options.Family"
	Loss       option.Field = "Options.Loss"
	Alpha      option.Field = "Options.Alpha"
	Members    option.Field = "Options.Members"
	Effort     option.Field = "Options.Effort"
	MaxWeights option.Field = "Options.MaxWeights"
	Require    option.Field = "Options.Require"
	Steps      option.Field = "Options.Steps"
	Batch      option.Field = "Options.Batch"
	Rate       option.Field = "Options.Rate"
	Estimator  option.Field = "Options.Estimator"
	PriorSD    option.Field = "Options.PriorSD"
	Inclusion  option.Field = "Options.Inclusion"
	NoiseSD    option.Field = "Options.NoiseSD"
	Threads    option.Field = "Options.Threads"
	Checkpoint option.Field = "Options.Checkpoint"
	NA         option.Field = "table.Options.NA"
)

// The options that say what kind of target there is.
const (
	Event    option.Field = "Options.Event"
	Exposure option.Field = "Options.Exposure"
	Ordered  option.Field = "Options.Ordered"
)

// The options of certifying.
const (
	Tolerance         option.Field = "CertifyOptions.Tolerance"
	PriorFraction     option.Field = "CertifyOptions.PriorFraction"
	AssumeIndependent option.Field = "Options.AssumeIndependent"
	Repeats           option.Field = "Options.Repeats"
	Certify           option.Field = "Options.Certify"
	Confidence        option.Field = "Options.Confidence"
	Coverage          option.Field = "PredictOptions.Coverage"
	LossRange         option.Field = "loss.Within"
)

// The options of predicting and exporting.
const (
	PredictLevel option.Field = "PredictOptions.Level"
	Draws        option.Field = "PredictOptions.Draws"
	Randomised   option.Field = "PredictOptions.Randomised"
	Top          option.Field = "PredictOptions.Top"
	Mean         option.Field = "ExportOptions.Mean"
)

// The options of what is asked of a network.
const (
	PredictCosts option.Field = "PredictOptions.Costs"
	Quantiles    option.Field = "PredictOptions.Quantiles"
	At           option.Field = "PredictOptions.At"
	ExplainOf    option.Field = "ExplainOptions.Of"
	BaselineRows option.Field = "ExplainOptions.BaselineRows"
	EffectColumn option.Field = "EffectOptions.Column"
	EffectOf     option.Field = "EffectOptions.Of"
	From         option.Field = "EffectOptions.From"
	To           option.Field = "EffectOptions.To"
)

// The options of models with hidden variables. The command has two names for GroupOptions.Sizes.
const (
	Columns        option.Field = "GroupOptions.Columns"
	GroupIgnore    option.Field = "GroupOptions.Ignore"
	Emission       option.Field = "GroupOptions.Emission"
	Diagonal       option.Field = "GroupOptions.Diagonal"
	Components     option.Field = "FitMixture's GroupOptions.Sizes"
	States         option.Field = "FitHMM's GroupOptions.Sizes"
	Sequence       option.Field = "sequence"
	RatingsColumns option.Field = "RatingsOptions.Columns"
	Wide           option.Field = "RatingsOptions.Wide"
	ID             option.Field = "RatingsOptions.ID"
	Rank           option.Field = "RatingsOptions.Rank"
	MaxSweeps      option.Field = "AscentOptions.MaxSweeps"
)
