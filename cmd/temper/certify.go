package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/gibbs"
	"github.com/temper/temper/loss"
	"github.com/temper/temper/model"
)

func (a *app) certifyCommand() *cobra.Command {
	var t training
	var within loss.Within
	c := model.CertifyOptions{Method: gibbs.LearntPrior, Confidence: 0.95}
	cmd := &cobra.Command{
		Use:   "certify DATA --target COL",
		Short: "Train a network with a proven bound on its error on new rows",
		Long: `Certify trains one network for the tightest PAC-Bayes certificate, and saves it if -o is given.
The certificate covers "temper predict --randomised", on new rows that are independent and come from
the same source. It bounds the error rate for classes, 1 − AUC under --loss ranking, the chance of an
error above --tolerance for numbers, or any loss with a declared --loss-range.

The best of several runs on the same rows is not covered. To compare widths or prior scales,
repeat --hidden or --prior-sd in one run, which pays for the search.`,
		Example: "  temper certify mail.csv --target spam -o mail.temper\n  temper certify houses.csv --target price --tolerance 25000",
		Args:    arguments("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("members") || cmd.Flags().Changed("alpha") {
				return usagef("a certificate cannot take --members or --alpha: it covers one network, and the bound sets α")
			}
			within.Loss = t.Loss
			if cmd.Flags().Changed("loss-range") {
				if _, classifies := t.Loss.(loss.Classifier); t.Loss == nil || classifies {
					return usagef("--loss-range goes with --loss-expr, or with a --loss for numbers")
				}
				t.Loss = within
			}
			if err := c.Check(t.Options); err != nil {
				return err
			}
			return a.train(cmd.Context(), args[0], &t, func(ctx context.Context, rows *table.Table, o model.Options) (*model.Network, error) {
				return model.Certify(ctx, rows, o, c)
			})
		},
	}
	flags := cmd.Flags()
	choiceFlag(cmd, &c.Method, "method", "of coming by the prior", string(gibbs.LearntPrior), string(gibbs.DataFree), string(gibbs.Recursive))
	flags.Var(share(&c.Confidence), "confidence", "chance that the certificate holds, Monte Carlo included")
	flags.Var(positiveNumber(&c.Tolerance), "tolerance", "for numbers, certify the chance of an error above this")
	flags.Var(&value{kind: "MIN,MAX", set: func(text string) error {
		l, err := loss.Parse("within:" + strings.ReplaceAll(text, " ", "") + ":absolute")
		within, _ = l.(loss.Within)
		if err != nil {
			return errors.New("give the least and the greatest value, such as 0,1")
		}
		return nil
	}}, "loss-range", "range of the loss to certify, checked on every value")
	flags.BoolVar(&c.AssumeIndependent, "assume-independent", false, "certify rows even though they are in time order")
	flags.Var(share(&c.PriorFraction), "prior-fraction", "share of the rows that the prior and the encoding see")
	flags.Var(positive(&c.Stages), "stages", "of the recursive method")
	flags.Var(share(&c.DeltaMC), "delta-mc", "part of 1 − confidence for Monte Carlo (default a twentieth)")
	flags.Var(positive(&c.Draws), "draws", "least number of Monte Carlo draws, each of one row")
	t.addFlags(cmd, "widths of the hidden layers, or none; repeat it to compare", func(hidden []int) { c.Hidden = append(c.Hidden, hidden) })

	t.Family, flags.Lookup("family").DefValue = "gaussian", "gaussian"
	flags.Lookup("loss").Usage = "ranking, to certify the AUC (default the error rate)"
	flags.Lookup("prior-sd").Usage = "the prior's sd, in standardised units; list several to compare"
	flags.Lookup("prior-sd").Value = &value{"X,...", "0", func(text string) error {
		for part := range strings.SplitSeq(text, ",") {
			c.PriorSDs = append(c.PriorSDs, 0)
			if err := positiveNumber(&c.PriorSDs[len(c.PriorSDs)-1]).Set(strings.TrimSpace(part)); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, refused := range []string{"members", "alpha", "weight", "cost", "conformal", "transform", "level", "noise-sd", "checkpoint"} {
		flags.Lookup(refused).Hidden = true
	}
	return cmd
}
