package loss

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/maths"
)

// argument is what may follow the name of a loss.
type argument int

const (
	noArgument argument = iota
	positiveNumber
	classCount
)

// builtIn makes a loss from its argument, which is 0 if none was given.
type builtIn struct {
	takes argument
	build func(arg float64) Loss
}

func plain(l Loss) builtIn { return builtIn{noArgument, func(float64) Loss { return l }} }

func ofClasses(build func(n int) Loss) builtIn {
	return builtIn{classCount, func(n float64) Loss { return build(int(n)) }}
}

var named = map[string]builtIn{
	"squared":               plain(Squared{}),
	"absolute":              plain(Absolute{}),
	"huber":                 {positiveNumber, func(delta float64) Loss { return Huber{Delta: delta} }},
	"quantile":              {positiveNumber, func(level float64) Loss { return Quantile(level) }},
	"mean-interval":         {positiveNumber, func(power float64) Loss { return MeanInterval{Power: power} }},
	"hinge":                 ofClasses(Hinge{}.WithClasses),
	"zero-one":              ofClasses(ZeroOne{}.WithClasses),
	"ranking":               plain(Ranking{}),
	"ranking-hinge":         plain(Ranking{Hinge: true}),
	"cross-entropy":         ofClasses(Categorical{}.WithClasses),
	"bounded-cross-entropy": {positiveNumber, func(floor float64) Loss { return BoundedCrossEntropy{Floor: floor} }},

	"gaussian":          {positiveNumber, func(sd float64) Loss { return Gaussian{SD: sd} }},
	"student-t":         {positiveNumber, func(df float64) Loss { return StudentT{DF: df} }},
	"laplace":           {positiveNumber, func(scale float64) Loss { return Laplace{Scale: scale} }},
	"bernoulli":         plain(Bernoulli{}),
	"categorical":       ofClasses(Categorical{}.WithClasses),
	"poisson":           plain(Poisson{}),
	"negative-binomial": plain(NegativeBinomial{}),

	"heteroscedastic":         plain(Gaussian{Varying: true}),
	"heteroscedastic-t":       {positiveNumber, func(df float64) Loss { return StudentT{DF: df, Varying: true} }},
	"heteroscedastic-laplace": plain(Laplace{Varying: true}),

	"heteroscedastic-negative-binomial": plain(NegativeBinomial{Varying: true}),

	"gamma":   plain(Gamma{}),
	"tweedie": {positiveNumber, func(power float64) Loss { return Tweedie{Power: power} }},
	"ordinal": ofClasses(Ordinal{}.WithClasses),
}

// Names lists the built-in losses.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

// Parse returns the loss that is written NAME or NAME:ARG, such as "quantile:0.9". It reads back the
// String of every loss that holds no Go function, so "formula:TEXT" is a Formula.
func Parse(text string) (Loss, error) {
	name, argText, hasArg := strings.Cut(strings.TrimSpace(text), ":")
	name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
	switch name {
	case "formula":
		return checked(Formula(argText))
	case "within":
		return parseWithin(argText)
	case "survival":
		return parseSurvival(argText)
	case "several":
		return parseSeveral(argText)
	}
	entry, ok := named[name]
	if !ok {
		return nil, fmt.Errorf("unknown loss %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	if !hasArg {
		return checked(entry.build(0))
	}
	if entry.takes == noArgument {
		return nil, fmt.Errorf("the loss %s takes no argument", name)
	}
	arg, err := strconv.ParseFloat(strings.TrimSpace(argText), 64)
	if err != nil || !maths.Finite(arg) || arg <= 0 {
		return nil, fmt.Errorf("the loss %s needs a positive number after the colon, not %q", name, argText)
	}
	if entry.takes == classCount && !(arg >= 2 && isClass(arg, maxClasses+1)) {
		return nil, fmt.Errorf("the loss %s needs a number of classes from 2 to %d after the colon, not %q",
			name, maxClasses, argText)
	}
	return checked(entry.build(arg))
}

// checked returns l, unless it can tell without data that it is wrong.
func checked(l Loss) (Loss, error) {
	if c, ok := l.(interface{ check() error }); ok {
		if err := c.check(); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// spell writes a loss as Parse reads it.
func spell(name string, arg float64) string {
	if arg == 0 {
		return name
	}
	return fmt.Sprint(name, ":", arg)
}
