// Package model takes a table in and gives answers out, with the numbers that the command line gives.
//
// [Train], [Select] and [Certify] make a [Network], with defaults that suit the data. [FitMixture], [FitHMM] and
// [FitRatings] make models with hidden variables. Each is a [Model], which keeps the way in which its columns are read:
// [SaveFile] and [LoadFile] store it, [PredictValues] and [PredictTable] serve it, and [WriteReport] describes it.
//
// An error that options would settle is an [*option.Error], which names their fields.
//
// The rest of this page is the detail behind docs/training.md.
//
// # Held-out rows
//
// Each member leaves out another fold: a fifth to a tenth of the rows, less with more members, and about 10,000 at
// most. In time order, it trains on the first 80, 70 or 60% and is scored on the next 20%, or on one of the last three
// times if there are under ten. With groups and time, held-out rows are both later and from other groups. In time
// order, and with one member, the final members are then fitted to all the rows.
//
// Members leave out rows in pairs, and the race's fits of their candidates left out others. The summary scores these
// small mixtures, or under time single fits, so the whole usually does a little better. Each third of the rows is
// scored with a calibration from the other two. The standard error counts groups, copies and stretches of time as one.
// The constant beside each figure is the best fit with no inputs, on the same folds and with the same calibration. The
// race chose on some of these rows, which flatters the figures slightly; --conformal rows are free of that.
//
// An id that repeats is an input as well as a group, unless --loss names a loss for numbers. The summary then scores
// new groups, and adds a line for known ones. A row that lacks the column is of a new group.
//
// # Calibration
//
// A noise level learnt on training rows is too small, above all at α > 1. So a row's predictive distribution has the
// mean of the draws, and a variance of a·(noise variance) + b·(variance of the draws) + c, with its own noise on each
// side. The three numbers are those that give held-out rows the best interval score. The shape is that of the held-out
// errors, each divided by its sd, so it can be skewed or heavy-tailed. Intervals nest, and hold the prediction. The
// ends of a count's interval are rounded, so it tends to cover a little more than stated.
//
// Where the draws vary more than on any held-out row, as they do far from the data, the excess counts in full. An empty
// cell or a new label, in a column that had fewer than ten such rows in training, takes another training value in each
// draw. That widens the answer by as much as the column matters.
//
// For classes, the square roots of the members' probabilities are averaged, so that no one member can rule a class out.
// A temperature, and a small floor under every probability, are fitted to the held-out rows. A set takes classes from the
// likeliest down, as far as held-out rows needed for the stated coverage. It is never empty, so it covers more than
// stated when the model is more accurate than that.
//
// # Conformal scores
//
// With n conformal rows, an interval or set at level L reaches to the ⌈(n + 1)·L⌉-th smallest of their scores. With n
// groups, each score in a group of N counts as 1/N of one (Lee, Barber and Willett). Scores are raised a little, so
// that rounding on another processor or in ONNX loses no tied rows. All N rows of the table are read to tell classes
// from numbers, and counts from amounts under an exposure, which costs under 1/N of coverage.
//
// [EachClass] takes that quantile among the rows of each class, so the guarantee holds within every class that training
// saw. With groups, each that has the class counts equally. A class with too few conformal rows is then in every set.
// Without conformal rows, it calibrates up to 100 classes on the held-out rows, with no guarantee. Either way, a set
// holds the predicted class, whatever the costs.
//
// # The log of the target
//
// By default, training fits the log of a positive target whose skewness is above 1.25, if the log more than halves it
// and no Loss or NoiseSD is given. It keeps the log only if a short fit does clearly better with it on held-out rows,
// in its errors and its density together. Every figure, the ELBO included, stays in the target's units, and prediction
// is still the mean. Since the exponential magnifies an overshoot, the predicted median is capped at the largest
// training target, unless rows are in time order; upper is not capped. Without the log, answers stop at the least or
// the greatest target if 1% of the rows, and five or more, are tied there, and at 0 if the target is positive and
// skewed. Those limits are off under Conformal. A lone target a million times beyond the range of the rest is refused
// by its line.
//
// # Warnings
//
//   - leak: one column all but decides the target, or it is a weighted sum of a few, or the held-out RMSE is under 1%
//     of the constant's.
//   - near-copies: columns of numbers correlate above 0.98. The first is credited with the highest inclusion among
//     them.
//   - wild-value, wild-target: a few cells lie beyond a gap of eight times the range of the rest. They count as extreme
//     values, and no more.
//
// # Coefficients
//
// A label is compared with its column's commonest one or, of two, with the first, and a class's log-odds with the first
// class. Under a log transform the coefficients are of the log of the target. They come from one more fit, to all the
// rows, under the given loss or else the Gaussian or the logistic one, with a wide prior and a full covariance. The
// members that predict shrink and prune their weights, so they differ a little.
//
// # Effects
//
// [Network.Effect] regresses the model's residuals on the column, with the other columns as controls, and adds that
// effect to the model's. The interval is that regression's sandwich estimate. It counts a group of rows as one, and is
// widened if the model errs less on these rows than on held-out ones. The correction is the same for every row, so
// where the model misses an effect that differs between rows, it leans towards the rows that might have had either
// value.
//
// # Drift
//
// [Network.Drift] compares the share of the rows that are empty, that are at most each of 32 quantiles, that have each
// label, and that are unlike any in training. A text is compared by its length, and a group's id not at all. A column
// has drifted if a share has moved by 0.02 or more, and a G-test says that it is not chance. A group of rows counts as
// one.
package model
