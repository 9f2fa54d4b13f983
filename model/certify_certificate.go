package model

import (
	"fmt"
	"math"
	"strconv"

	"github.com/temper/temper/bound"
	"github.com/temper/temper/gibbs"
)

// Certificate bounds the loss of a network's randomised predictor: see PredictOptions.Randomised.
type Certificate struct {
	gibbs.Certificate
	// Unit names what is counted, and assumed independent: "rows", "distinct rows" or "groups of" a column.
	Unit string `json:"unit"`
	// Statement is the certificate as a sentence, with its bound rounded the safe way.
	Statement string `json:"statement"`
}

func newCertificate(terms *gibbs.Certificate, unit string) *Certificate {
	c := &Certificate{Certificate: *terms, Unit: unit}
	where, pairs := "new "+unit, "on new "+unit
	if unit != "rows" && unit != "distinct rows" {
		where, pairs = "the rows of new "+unit+", on average over groups", "between rows of different new "+unit+", where each group counts equally"
	}
	var claim string
	switch c.Loss {
	case gibbs.ZeroOneRisk:
		claim = fmt.Sprintf("errs on at most %s of %s", c.roundedUp(c.Bound), where)
	case gibbs.ToleranceRisk:
		claim = fmt.Sprintf("is off by more than %v on at most %s of %s", c.Tolerance, c.roundedUp(c.Bound), where)
	case gibbs.RankingRisk:
		claim = fmt.Sprintf("has an AUC of at least %.4f %s", 1-bound.RoundUp(c.Bound, 4), pairs)
	default:
		claim = fmt.Sprintf("has a mean loss of at most %s on %s, where each loss is clipped to [%v, %v]", c.roundedUp(c.Bound), where, c.Range[0], c.Range[1])
	}
	c.Statement = fmt.Sprintf("With %.12g%% confidence, this randomised predictor %s.", 100*c.Confidence, claim)
	return c
}

// isShare reports whether the loss is a share of rows, for which a vote has a bound too.
func (c *Certificate) isShare() bool {
	return c.Loss == gibbs.ZeroOneRisk || c.Loss == gibbs.ToleranceRisk
}

// roundedUp shows a bound in the loss's units, so that it still holds.
func (c *Certificate) roundedUp(x float64) string {
	if c.isShare() {
		return fmt.Sprintf("%.2f%%", 100*bound.RoundUp(x, 4))
	}
	decimals := max(4-int(math.Floor(math.Log10(c.Range[1]-c.Range[0]))), 0)
	return strconv.FormatFloat(bound.RoundUp(x, decimals), 'f', decimals, 64)
}

func (c *Certificate) warnings() []Note {
	if !c.Vacuous() {
		return nil
	}
	return []Note{warning("no-better-than-guessing", nil,
		"the certificate is no better than guessing: its bound on the loss is %s, and a constant prediction has %s; more rows would help", c.roundedUp(c.Bound), c.roundedUp(c.Guess))}
}

// show prints the terms, to enough digits to give the bound, and ends with the statement.
func (c *Certificate) show(p *page) {
	p.line("\ncertificate\t%s, of the loss %s", c.Method, plain(c.Loss))
	p.line("prior\tsaw %s, which the bound leaves out", counted(c.PriorRows, "row"))
	switch c.Inequality {
	case "catoni":
		p.line("inequality\tCatoni's, with a = %.7g", c.Catoni)
	case "kl":
		p.line("inequality\tPAC-Bayes-kl")
	default:
		p.line("inequality\trecursive split-kl, with γ = %v", c.Gamma)
	}
	p.line("δ\t%.7g, and %.7g for Monte Carlo", c.Delta, c.DeltaMC)
	if c.Range != [2]float64{0, 1} {
		p.line("range\t%v to %v, which the terms map to 0 to 1", c.Range[0], c.Range[1])
	}
	p.line("penalty\t%.7g nats, with %s", c.Penalty, counted(c.Candidates, "candidate prior"))
	if c.Stages != nil {
		c.showStages(p)
	} else {
		p.line("n\t%d %s", c.Rows, c.counts())
		p.line("empirical risk\t%.7g, from %s", c.EmpiricalRisk, counted(c.Draws, "draw"))
		p.line("KL\t%.7g nats", c.KL)
	}
	if c.Floor > 0 {
		p.line("floor\t%s, that of a blind guess: the terms give a little less, which could be luck", c.roundedUp(c.Floor))
	}
	p.line("bound\t%s (a constant prediction has %s)", c.roundedUp(c.Bound), c.roundedUp(c.Guess))
	if c.Holdout != nil {
		p.line("hold-out bound\t%s, a separate claim for the prior's own network with no noise", c.roundedUp(*c.Holdout))
	}
	p.line("\nThis assumes that the %s are independent, and that new ones come from the same source.", c.Unit)
	p.line("It covers temper predict --randomised, which draws weights afresh for each row, and not plain predict.")
	if vote := map[string]string{gibbs.ZeroOneRisk: "plurality vote", gibbs.ToleranceRisk: "median"}[c.Loss]; vote != "" {
		p.line("The %s of all such draws has twice the bound: %s.", vote, c.roundedUp(min(2*c.Bound, 1)))
	}
	p.line("\n%s", c.Statement)
}

// counts names what n counts.
func (c *Certificate) counts() string {
	if c.Loss == gibbs.RankingRisk {
		return c.Unit + " of the smaller class"
	}
	return c.Unit
}

func (c *Certificate) showStages(p *page) {
	p.line("\nstage\tn (%s)\trisk\tpieces of the excess loss\tdraws\tKL\tpenalty\tbound", c.counts())
	for t, s := range c.Stages {
		pieces := ""
		for _, piece := range s.Pieces {
			pieces += fmt.Sprintf("%.7f ", piece)
		}
		p.line("%d\t%d\t%.7f\t%s\t%d\t%.7g\t%.7g\t%.4f", t+1, s.Rows, s.EmpiricalRisk, pieces, s.Draws, s.KL, s.Penalty, bound.RoundUp(s.Bound, 4))
	}
	p.line("")
}
