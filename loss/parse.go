package loss

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// named makes each built-in loss from its argument, which is positive, or 0 if none was given.
var named = map[string]func(arg float64) Loss{
	"squared":         func(float64) Loss { return Squared{} },
	"gaussian":        func(sd float64) Loss { return Gaussian{SD: sd} },
	"heteroscedastic": func(float64) Loss { return Gaussian{Varying: true} },
	"bernoulli":       func(float64) Loss { return Bernoulli{} },
	"categorical":     func(n float64) Loss { return Categorical{Classes: int(n)} },
}

// Parse returns the built-in loss that is written NAME or NAME:ARG, such as "gaussian:0.5".
func Parse(text string) (Loss, error) {
	name, argText, hasArg := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	build, ok := named[name]
	if !ok {
		return nil, fmt.Errorf("unknown loss %q: use one of %s", name, strings.Join(slices.Sorted(maps.Keys(named)), ", "))
	}
	if !hasArg {
		return build(0), nil
	}
	arg, err := strconv.ParseFloat(argText, 64)
	if err != nil || !finite(arg) || arg <= 0 {
		return nil, fmt.Errorf("the loss %s needs a positive number after the colon, not %q", name, argText)
	}
	if !strings.Contains(build(arg).String(), ":") {
		return nil, fmt.Errorf("the loss %s takes no argument", name)
	}
	return build(arg), nil
}
