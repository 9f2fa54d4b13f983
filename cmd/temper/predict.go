package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/temper/temper/datasets/table"
	"github.com/temper/temper/internal/atomicfile"
	"github.com/temper/temper/model"
)

// predictFlags adds the flags that predict and eval share.
func predictFlags(cmd *cobra.Command, o *model.PredictOptions) {
	o.Level = model.DefaultLevel
	cmd.Flags().Var(share(&o.Level), "level", "coverage of intervals and sets")
	cmd.Flags().Var(positive(&o.Draws), "draws", "weight draws to average, over all members (default 32)")
}

func (a *app) predictCommand() *cobra.Command {
	var read table.Options
	var o model.PredictOptions
	var output string
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a prediction for each row, with its uncertainty",
		Long: `Predict writes CSV, one row for each row of DATA, in order. It matches columns by name and
does not need the target. DATA is a file, or - for standard input.`,
		Example: "  temper predict houses.temper new-houses.csv --keep id -o prices.csv",
		Args:    arguments("MODEL", "DATA"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "-" {
				output = ""
			}
			if err := a.checkOutput(output, args[0], args[1], read.Labels); err != nil {
				return err
			}
			m, err := model.LoadFile(args[0])
			if err != nil {
				return err
			}
			o.Seed, o.Threads = a.seed, a.threads
			var done written
			predict := func(out answerWriter) error {
				var notes []model.Note
				err := a.withRows(cmd.Context(), args[1], read, func(rows *table.Reader) (err error) {
					notes, err = m.Predict(cmd.Context(), rows, o, func(answers *model.Answers) error {
						done.Rows += answers.Len()
						return out(withKept(answers, read.Keep), answers.Len())
					})
					return err
				})
				a.note(notes...)
				return err
			}
			switch {
			case output != "":
				if err := atomicfile.Write(output, func(w io.Writer) error { return predict(csvAnswers(w)) }); err != nil {
					return err
				}
				a.status("saved the predictions as %s", output)
				return a.print(done)
			case !a.json:
				return predict(csvAnswers(a.stdout))
			}
			if err := predict(jsonAnswers(a.stdout)); err != nil {
				return err
			}
			rest, err := a.object(done)
			if err == nil {
				_, err = fmt.Fprintf(a.stdout, "\n],%s\n", rest[1:])
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "`file` to write (default standard output)")
	flags.StringSliceVar(&read.Keep, "keep", nil, "`columns` of DATA to copy in front of the predictions")
	predictFlags(cmd, &o)
	flags.BoolVar(&o.Randomised, "randomised", false, "draw weights afresh for each row: the predictor that a certificate covers")
	flags.Var(positive(&o.Top), "top", "for ratings, give each user's best N items")
	readFlags(cmd, &read)
	return cmd
}

// written is the result of predict beside the predictions. It has no text.
type written struct {
	Rows int `json:"rows"`
}

func (written) String() string { return "" }

// withKept returns the kept columns and then the answers' own, which alone keep a name that both have.
func withKept(answers *model.Answers, keep []string) (columns []model.Column) {
	for _, name := range keep {
		j, _ := answers.Table.Find(name) // the reader has checked
		c := model.Column{Name: answers.Table.Names()[j], Labels: make([]string, answers.Len())}
		for answers.Column(c.Name).Name != "" {
			c.Name = "input_" + c.Name
		}
		for i := range c.Labels {
			c.Labels[i] = answers.Table.Text(answers.Row(i), j)
		}
		if !slices.ContainsFunc(columns, func(other model.Column) bool { return other.Name == c.Name }) {
			columns = append(columns, c)
		}
	}
	return append(columns, answers.Columns...)
}

// answerWriter writes the rows of a batch.
type answerWriter func(columns []model.Column, rows int) error

func csvAnswers(w io.Writer) answerWriter {
	out, headed := table.NewWriter(w), false
	return func(columns []model.Column, rows int) error {
		if !headed {
			for _, c := range columns {
				out.Text(c.Name)
			}
			out.EndRow()
			headed = true
		}
		for i := range rows {
			for _, c := range columns {
				if c.Labels != nil {
					out.Text(c.Labels[i])
				} else {
					out.Number(c.Numbers[i])
				}
			}
			out.EndRow()
		}
		return out.Flush()
	}
}

// jsonAnswers opens an object and its array "predictions", and adds an object for each row.
func jsonAnswers(w io.Writer) answerWriter {
	out, separator := bufio.NewWriter(w), ""
	fmt.Fprint(out, `{"predictions":[`)
	return func(columns []model.Column, rows int) error {
		for i := range rows {
			row := map[string]any{}
			for _, c := range columns {
				if c.Labels != nil {
					row[c.Name] = c.Labels[i]
				} else if x := c.Numbers[i]; !math.IsNaN(x) && !math.IsInf(x, 0) {
					row[c.Name] = x
				}
			}
			text, err := json.Marshal(row)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "%s\n%s", separator, text)
			separator = ","
		}
		return out.Flush()
	}
}
