package main

import (
	"github.com/spf13/cobra"

	"github.com/temper/temper/model"
)

func (a *app) inspectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect MODEL",
		Short:   "Show again what a fit found",
		Example: "  temper inspect houses.temper\n  temper inspect houses.temper --json",
		Args:    arguments("MODEL"),
		RunE: func(_ *cobra.Command, args []string) error {
			m, err := model.LoadFile(args[0])
			if err != nil {
				return err
			}
			return a.summarise(m)
		},
	}
}
