package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/model"
)

func (a *app) mixtureCommand() *cobra.Command {
	var o model.GroupOptions
	cmd := &cobra.Command{
		Use:   "mixture DATA",
		Short: "Find groups of similar rows, and how many there are",
		Long: `Mixture fits mixtures of several sizes and keeps the one with the highest ELBO. With its model,
predict gives each row's group and density. DATA is a file, or - for standard input.`,
		Example: `  temper mixture penguins.csv --columns bill_length,flipper_length -o groups.temper
  temper predict groups.temper penguins.csv --keep species`,
	}
	groupFlags(cmd, &o, "components", "1-8")
	return a.ascentCommand(cmd, &o.AscentOptions, 8, func(ctx context.Context, t *table.Table) (model.Model, error) {
		return model.FitMixture(ctx, t, o)
	})
}
