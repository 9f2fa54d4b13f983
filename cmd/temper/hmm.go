package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model"
)

func (a *app) hmmCommand() *cobra.Command {
	var o model.GroupOptions
	var sequence string
	cmd := &cobra.Command{
		Use:   "hmm DATA",
		Short: "Find the hidden states of rows in time order",
		Long: `Hmm fits hidden Markov models of several sizes and keeps the one with the highest ELBO. It takes
the rows in the order in which they come. With its model, predict gives the most probable path
and each state's probability. DATA is a file, or - for standard input.`,
		Example: `  temper hmm faults.csv --columns count --emission poisson --sequence machine -o states.temper
  temper predict states.temper faults.csv --keep machine,day`,
	}
	groupFlags(cmd, &o, "states", "1-6")
	_ = cmd.MarkFlagRequired("columns") // the flag exists
	cmd.Flags().Lookup("columns").Usage = "`COL,...` that the states explain"
	cmd.Flags().StringVar(&sequence, "sequence", "", "`COL` that says which sequence a row is in (default all in one)")
	return a.ascentCommand(cmd, &o.AscentOptions, 8, func(ctx context.Context, t *table.Table) (model.Model, error) {
		return model.FitHMM(ctx, t, sequence, o)
	})
}
