package model

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/temper/temper/latent"
)

// GroupsSummary describes a [Mixture] or an [HMM].
type GroupsSummary struct {
	AscentSummary
	GroupCount
	// Candidates holds the best fit of each size.
	Candidates []SizeCandidate `json:"candidates"`
	// Groups describes the components or states, which are numbered from 1.
	Groups []GroupSummary `json:"groups"`
	// Initial and Transition are an HMM's mean probabilities of the first state, and of each move.
	Initial    []float64   `json:"initial,omitempty"`
	Transition [][]float64 `json:"transition,omitempty"`
}

// GroupCount is the size of a mixture or, in States, of an HMM.
type GroupCount struct {
	Components int `json:"components,omitempty"`
	States     int `json:"states,omitempty"`
}

// SizeCandidate is a size that was tried.
type SizeCandidate struct {
	GroupCount
	ELBO      float64 `json:"elbo"`
	Converged bool    `json:"converged"`
}

// GroupSummary describes a component or a state.
type GroupSummary struct {
	// Share is its expected share of the rows.
	Share   float64       `json:"share"`
	Columns []GroupColumn `json:"columns"`
}

// GroupColumn describes a column within a group: a number by its mean and sd, and a label by its most probable value.
type GroupColumn struct {
	Name        string   `json:"name"`
	Mean        *float64 `json:"mean,omitempty"`
	SD          *float64 `json:"sd,omitempty"`
	Label       string   `json:"label,omitempty"`
	Probability float64  `json:"probability,omitempty"`

	text string
}

// groupsSummary describes components that have the given weights.
func (o observed) groupsSummary(fit AscentSummary, tried []latent.Candidate, c latent.Components, weights []float64, count func(int) GroupCount) *GroupsSummary {
	s := &GroupsSummary{AscentSummary: fit, GroupCount: count(len(weights))}
	for _, one := range tried {
		s.Candidates = append(s.Candidates, SizeCandidate{count(one.Size), one.ELBO, one.Converged})
	}
	for k, share := range proportions(weights) {
		columns, means := make([]GroupColumn, len(o)), c.Means(k)
		number := func(j int, variance float64) {
			sd := math.Sqrt(variance)
			columns[j] = GroupColumn{Name: o[j].Rule.Name, Mean: figure(means[j]), SD: figure(sd), text: o[j].Rule.Format(means[j]) + " ± " + short(sd)}
		}
		for g, group := range c.Groups() {
			cov := c.List[k].Gaussian[g].Covariance()
			for i, j := range group {
				number(j, cov.At(i, i))
			}
		}
		for _, j := range c.Columns(latent.Poisson) {
			number(j, means[j])
		}
		for i, j := range c.Columns(latent.Categorical) {
			label, p := o[j].Labels[int(means[j])], floats.Max(proportions(c.List[k].Categorical[i]))
			columns[j] = GroupColumn{Name: o[j].Rule.Name, Label: label, Probability: p, text: fmt.Sprintf("%s (%s)", plain(label), percent(p))}
		}
		s.Groups = append(s.Groups, GroupSummary{share, columns})
	}
	return s
}

func proportions(weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights)
}

func (s *GroupsSummary) String() string {
	title, noun := "A mixture", "component"
	if s.States > 0 {
		title, noun = "A hidden Markov model", "state"
	}
	var p page
	p.line("%s of %s, fitted to %s", title, counted(len(s.Groups), noun), counted(s.Rows, "row"))
	s.describe(&p)
	across := func(name string, cell func(k int) string) {
		cells := []string{name}
		for k := range s.Groups {
			cells = append(cells, cell(k))
		}
		p.line("%s", strings.Join(cells, "\t"))
	}
	across("\n"+noun, func(k int) string { return strconv.Itoa(k + 1) })
	across("share", func(k int) string { return percent(s.Groups[k].Share) })
	for j, c := range s.Groups[0].Columns {
		across(plain(c.Name), func(k int) string { return s.Groups[k].Columns[j].text })
	}
	for to := range s.Transition {
		across(fmt.Sprint("moves to ", to+1), func(k int) string { return percent(s.Transition[k][to]) })
	}
	if len(s.Candidates) > 1 {
		p.line("\n%ss\tELBO", noun)
		for _, c := range s.Candidates {
			remark := ""
			if c.GroupCount == s.GroupCount {
				remark = "  chosen"
			} else if !c.Converged {
				remark = "  not converged"
			}
			p.line("%d\t%.1f%s", c.Components+c.States, c.ELBO, remark)
		}
	}
	return p.String()
}

// DensityScores is the score of a [Mixture] or an [HMM] on some rows.
type DensityScores struct {
	Rows int `json:"rows"`
	// LogLikelihood is the mean over the rows of the predictive log-density, and Loss its negative.
	LogLikelihood float64 `json:"log_likelihood"`
	Loss          float64 `json:"loss"`
}

func densityScores(rows int, total float64) *DensityScores {
	return &DensityScores{rows, total / float64(rows), -total / float64(rows)}
}

func (s *DensityScores) String() string {
	return fmt.Sprintf("%s, with a mean log-likelihood of %s\n", counted(s.Rows, "row"), short(s.LogLikelihood))
}

// groupColumns returns the columns "prediction" and "p_1", "p_2", ... of n answers,
// given each one's row of probabilities and its group.
func groupColumns(probability *mat.Dense, n int, answer func(i int) (row, group int)) []Column {
	columns := []Column{{Name: "prediction", Numbers: make([]float64, n)}}
	for g := range probability.RawMatrix().Cols {
		columns = append(columns, Column{Name: fmt.Sprint("p_", g+1), Numbers: make([]float64, n)})
	}
	for i := range n {
		row, group := answer(i)
		columns[0].Numbers[i] = float64(group + 1)
		for g, p := range probability.RawRowView(row) {
			if p > 1e-50 { // less may be only the floor of the arithmetic
				columns[g+1].Numbers[i] = p
			}
		}
	}
	return columns
}
