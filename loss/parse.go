package loss

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/maths"
)

// named makes each built-in loss from its argument, which is positive, or 0 if none was given.
var named = map[string]func(arg float64) Loss{
	"squared":               func(float64) Loss { return Squared{} },
	"absolute":              func(float64) Loss { return Absolute{} },
	"huber":                 func(delta float64) Loss { return Huber{Delta: delta} },
	"quantile":              func(level float64) Loss { return Quantile(level) },
	"hinge":                 func(n float64) Loss { return Hinge{Classes: int(n)} },
	"zero-one":              func(n float64) Loss { return ZeroOne{Classes: int(n)} },
	"ranking":               func(float64) Loss { return Ranking{} },
	"ranking-hinge":         func(float64) Loss { return Ranking{Hinge: true} },
	"cross-entropy":         func(n float64) Loss { return Categorical{Classes: int(n)} },
	"bounded-cross-entropy": func(floor float64) Loss { return BoundedCrossEntropy{Floor: floor} },

	"gaussian":          func(sd float64) Loss { return Gaussian{SD: sd} },
	"student-t":         func(df float64) Loss { return StudentT{DF: df} },
	"laplace":           func(scale float64) Loss { return Laplace{Scale: scale} },
	"bernoulli":         func(float64) Loss { return Bernoulli{} },
	"categorical":       func(n float64) Loss { return Categorical{Classes: int(n)} },
	"poisson":           func(float64) Loss { return Poisson{} },
	"negative-binomial": func(float64) Loss { return NegativeBinomial{} },

	"heteroscedastic":                   func(float64) Loss { return Gaussian{Varying: true} },
	"heteroscedastic-t":                 func(df float64) Loss { return StudentT{DF: df, Varying: true} },
	"heteroscedastic-laplace":           func(float64) Loss { return Laplace{Varying: true} },
	"heteroscedastic-negative-binomial": func(float64) Loss { return NegativeBinomial{Varying: true} },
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
	}
	build, ok := named[name]
	if !ok {
		return nil, fmt.Errorf("unknown loss %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	if !hasArg {
		return checked(build(0))
	}
	// What a loss makes of an argument shows what it takes: it may ignore it, or round it to a number of classes.
	ignores, rounds := build(2) == build(0), build(2.5) == build(2)
	if ignores {
		return nil, fmt.Errorf("the loss %s takes no argument", name)
	}
	arg, err := strconv.ParseFloat(strings.TrimSpace(argText), 64)
	if err != nil || !maths.Finite(arg) || arg <= 0 {
		return nil, fmt.Errorf("the loss %s needs a positive number after the colon, not %q", name, argText)
	}
	if rounds && !(arg >= 2 && isClass(arg, MaxClasses+1)) {
		return nil, fmt.Errorf("the loss %s needs a number of classes from 2 to %d after the colon, not %q",
			name, MaxClasses, argText)
	}
	return checked(build(arg))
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
