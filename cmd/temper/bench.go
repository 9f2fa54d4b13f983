package main

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/bench"
	"github.com/temper/temper/variational"
)

// timing is one line of the output of bench.
type timing struct {
	Workload  string  `json:"workload"`
	Peer      string  `json:"peer"`
	Estimator string  `json:"estimator,omitempty"`
	Step      float64 `json:"step_us,omitempty"`
	Predict   float64 `json:"predict_ms,omitempty"`
}

// benchFlags are the flags of bench.
type benchFlags struct {
	workloads, estimators []string
	job, activation       string
	seconds               float64
}

func (a *app) benchCommand() *cobra.Command {
	f := benchFlags{job: "train", activation: "relu", seconds: 2}
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Time a training step or a prediction on this machine",
		Long:    "Bench prints a line of JSON for each timing. A prediction averages 32 draws on 10,000 rows.",
		Example: "  temper bench --workload small,lenet --estimator local",
		Args:    arguments(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.bench(cmd.Context(), f) },
	}
	cmd.Flags().StringSliceVar(&f.workloads, "workload", workloadNames(), "networks to time")
	choiceFlag(cmd, &f.job, "job", "what to time", "train", "predict")
	choiceFlag(cmd, &f.activation, "activation", "function after each hidden layer", "relu", "silu")
	cmd.Flags().StringSliceVar(&f.estimators, "estimator", []string{"weights", "local"}, "estimators to train with")
	cmd.Flags().Var(positiveNumber(&f.seconds), "seconds", "least time to spend on each line")
	return cmd
}

func workloadNames() (names []string) {
	for _, w := range bench.Workloads() {
		names = append(names, w.Name)
	}
	return names
}

func (a *app) bench(ctx context.Context, f benchFlags) error {
	var workloads []bench.Workload
	for _, name := range f.workloads {
		i := slices.Index(workloadNames(), name)
		if i < 0 {
			return usagef("--workload: there is no %q; give some of %q", name, workloadNames())
		}
		w := bench.Workloads()[i]
		if err := w.Activation.UnmarshalText([]byte(f.activation)); err != nil {
			return err
		}
		workloads = append(workloads, w)
	}
	estimators := make([]variational.Estimator, len(f.estimators))
	for i, name := range f.estimators {
		if err := estimators[i].UnmarshalText([]byte(name)); err != nil {
			return usagef("--estimator: %v", err)
		}
	}
	if f.job == "predict" {
		estimators = []variational.Estimator{variational.Weights}
	}
	lasting := time.Duration(f.seconds * float64(time.Second))
	for _, w := range workloads {
		for _, e := range estimators {
			var (
				line = timing{Workload: w.Name, Peer: "temper"}
				took time.Duration
				err  error
			)
			if f.job == "predict" {
				took, err = w.Predict(ctx, a.threads, lasting)
				line.Predict = math.Round(took.Seconds()*1e5) / 100
			} else {
				took, err = w.Step(ctx, e, a.threads, lasting)
				line.Estimator, line.Step = e.String(), math.Round(took.Seconds()*1e8)/100
			}
			if err != nil {
				return err
			}
			if err := json.NewEncoder(a.stdout).Encode(line); err != nil {
				return err
			}
		}
	}
	return nil
}
