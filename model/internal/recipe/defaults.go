package recipe

import "github.com/temper/temper/model/internal/recipe/design"

// This file holds every default of a training, each with its reason.

// candidate is a way to fit a member.
type candidate struct {
	// alpha is a multiple of the loss's natural α. A mean field overstates a network's KL, so the best is above 1.
	alpha float64
	// features are what the first layer sees.
	features design.Choice
	// power is that of loss.MeanInterval. A high one learns most from the rows with the least noise.
	power float64
	// late brings the KL in slowly, so that fine structure is found before any weight must pay for itself.
	late bool
	// local draws each row's activations, which is slower than drawing the weights, and has less noise.
	local bool
	// columns puts a gate on each column and unit, for tables in which few columns matter.
	columns bool
	// weak takes a narrow prior and even odds on each gate, for many effects that could not each pay for a rare one.
	weak bool
	// linear has no hidden layer.
	linear bool
	// narrow has half the usual units. On most tables, more steps are worth more than more units.
	narrow bool
	// steps, if not 0, is a multiple of the usual number.
	steps float64
	// long takes longSteps times as many again.
	long bool
	// weights, if not 0, is the number to which the fit is thinned.
	weights int
}

// The candidates. Each errs in its own way, which a mixture gains from.
var (
	// detailed suits effects with kinks, thresholds and fine structure.
	detailed = candidate{
		alpha: 3, power: 1.5, late: true, narrow: true, steps: 1.7,
		features: design.Choice{Ramps: 96, Splits: 48, Curves: true},
	}
	// quiet suits smooth effects with little noise.
	quiet = candidate{alpha: 9, power: 1.8, local: true, narrow: true, steps: 1.5}
	// noisy suits a few strong effects in much noise.
	noisy = candidate{
		alpha: 2, power: 1.5, columns: true, narrow: true, steps: 0.8,
		features: design.Choice{Ramps: 128, Splits: 24, Curves: true},
	}
	// straight suits few rows.
	straight = candidate{alpha: 3, power: 1.8, weak: true, linear: true, local: true}
	// smooth suits effects of many columns together.
	smooth = candidate{alpha: 2.5, power: 1, late: true}
	// diffuse suits many small effects.
	diffuse = candidate{
		alpha: 6, power: 1.5, weak: true, narrow: true, steps: 0.6, features: design.Choice{Ramps: 64, Curves: true},
	}
	// modest is detailed for more noise.
	modest = candidate{alpha: 1.5, power: 1.5, late: true, narrow: true, steps: 1.5, features: detailed.features}
	// dense is nearly a plain network, which a mixture steadies.
	dense = candidate{alpha: 24, power: 1.5, late: true, steps: 0.7}
	// selective suits a few columns that matter among many that do not.
	selective = candidate{alpha: 1.5, power: 1.8, columns: true, local: true}
	// screened suits more columns than rows.
	screened = candidate{
		alpha: 2, power: 1.5, columns: true, local: true, features: design.Choice{Ramps: 256, Screen: true},
	}
)

// portfolio lists them from those that suit most tables. A small effort leaves out the last.
var portfolio = []candidate{detailed, quiet, noisy, straight, smooth, diffuse, selective, screened, modest, dense}

// detailJudges are fitted with and without wavelets. The second can place a jump more sharply than wavelets do.
var detailJudges = []candidate{smooth, detailed}

const (
	// alphaStep is the factor by which the race moves the best α. Without a likelihood, the best α grows with the
	// signal's lead over the noise, so every multiple is raised to the power looseAlpha.
	alphaStep, looseAlpha = 3.0, 2.0
	// mostRounds bounds the rounds in which the race tries the neighbours of its best candidates.
	mostRounds = 3
	// longSteps is enough to show whether a table has detail that repays more steps.
	longSteps = 3
	// leaders is the number of entrants that reach the race's final even if no mixture wants them yet.
	leaders = 4
	// picks is the number of equal shares in which the finalists are weighted.
	picks = 8
	// reusedShare is the number of the race's fits that join each member. More would add weights, and little accuracy.
	reusedShare = 2.0 / 3

	// logGain is the nats by which the log of a target must win, since it biases the mean and caps it.
	logGain = 0.05
	// detailDoubt is the nats by which held-out rows must speak against wavelets, to outweigh the training rows.
	detailDoubt = 3
	// lateRamp is the share of a late candidate's steps over which the KL rises.
	lateRamp = 0.8
	// narrowRate is the factor by which a narrow network affords a higher learning rate.
	narrowRate = 1.5
	// weakGain is the sd of a weak candidate's slab, times the root of a layer's inputs.
	weakGain = 0.5
	// requiredSD is the sd of the prior of a required column's direct effect. It is too wide to shrink one.
	requiredSD = 10
	// walkAlpha is that of the fit which measures a walk in time. A mean field overcharges its steps, which overlap.
	walkAlpha = 3
	// directGain starts the direct effects near 0, so that the hidden layers have something to learn from.
	directGain = 0.02

	// usualWidth is that of the last hidden layers for 1,000 rows, and grows as widthGrowth of the rows. Wider ones
	// leave a short fit so few steps that luck decides whether it finds a sharp threshold.
	usualWidth, widthGrowth = 22, 0.1
	// fitWork is the work of a fit to 1,000 rows, in the units of stepWork. It grows as workGrowth of the rows, and as
	// the root of the inputs beyond usualInputs, which keeps a training near the time of boosted trees.
	fitWork, workGrowth, usualInputs = 1.7e9, 0.45, 50
	// raceRows is the size of table beyond which only long fits grow, since the order of the rest is then settled.
	raceRows = 20_000
	// growthPrice is the share of the error that long fits must save, for each factor of e by which they have so grown.
	growthPrice = 0.005
	// leastSteps lets the gates settle, and mostEpochs is all that a short fit has use for.
	leastSteps, mostEpochs = 1000, 100
	// The finalists run on raceFolds folds for 1,000 rows, falling as that power of the rows, but on at most mostFolds.
	// With fewer, luck in the race costs more than the fits that are saved. The effort may double that limit.
	raceFolds, foldsDecay, mostFolds = 10, 0.6, 5
	// pairs is the number of pairs of members for 1,000 rows or fewer. It falls as that power of the rows, to two,
	// since members that see more rows differ less and cost more.
	pairs, pairsDecay = 4, 0.15

	// The effort, to these powers, multiplies the members and folds, and the work of each fit. They sum to more than 1
	// because rounding and the limits on each size hold the whole back.
	effortFits, effortWork = 0.5, 0.7
	// effortWidth is the power for the layers' widths, which take most of a fit's further work.
	effortWidth = 0.4
	// effortLimits is the power by which an effort below 1 lowers leastSteps and mostEpochs. None raises them: further
	// passes over few rows prune away weights that a mixture gains from, so only the race may choose them.
	effortLimits = 0.4
)
