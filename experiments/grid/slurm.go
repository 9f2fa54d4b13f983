package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/temper/temper/internal/atomicfile"
)

// Slurm says how to run a grid as a job array. The nodes must see the program, the
// working directory and the grid's folder at the same paths as the caller does.
type Slurm struct {
	// Shard is the command that runs one shard. "I/N" is appended as its last argument.
	Shard []string
	// Merge is the command that collects the results once every shard has ended, well or badly.
	Merge []string
	// Tasks is the size of the array. Zero means one task for each cell, up to 100.
	Tasks int
	// Sbatch holds more arguments for sbatch, such as "--partition=short", for both jobs.
	Sbatch []string
	// Wait makes Submit return only when the merge job has ended.
	Wait bool
}

// Jobs describes a submission.
type Jobs struct {
	// Array and Merge are Slurm's job ids.
	Array string `json:"array"`
	Merge string `json:"merge"`
	// Tasks is the size of the array.
	Tasks int `json:"tasks"`
	// Logs is the folder with the scripts and their output.
	Logs string `json:"logs"`
}

// String says what was submitted.
func (j Jobs) String() string {
	return fmt.Sprintf("Submitted job array %s, of %d tasks, and merge job %s.\nThe merge job's log in %s will hold the results, or name the cells that failed.\n",
		j.Array, j.Tasks, j.Merge, j.Logs)
}

// Submit submits the job array, and a merge job that depends on it.
func (g *Grid) Submit(ctx context.Context, s Slurm) (Jobs, error) {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return Jobs{}, errors.New("sbatch is not on the PATH; submit from a login node of the cluster")
	}
	for _, arg := range s.Sbatch {
		if strings.HasPrefix(arg, "--ar") || strings.HasPrefix(arg, "-a") || strings.HasPrefix(arg, "--wrap") {
			return Jobs{}, fmt.Errorf("leave out the sbatch option %s: the array and its script are made for you", arg)
		}
	}
	logs, err := filepath.Abs(filepath.Join(g.Dir, "slurm"))
	if err != nil {
		return Jobs{}, err
	}
	jobs := Jobs{Tasks: min(cmp.Or(s.Tasks, 100), g.Len()), Logs: logs}
	share := fmt.Sprintf(` "$SLURM_ARRAY_TASK_ID/%d"`, jobs.Tasks)
	jobs.Array, err = s.sbatch(ctx, logs, "array", "%A_%a", quote(s.Shard...)+share, fmt.Sprintf("--array=1-%d", jobs.Tasks))
	if err != nil {
		return Jobs{}, err
	}
	options := []string{"--dependency=afterany:" + jobs.Array}
	if s.Wait {
		options = append(options, "--wait")
	}
	if jobs.Merge, err = s.sbatch(ctx, logs, "merge", "%j", quote(s.Merge...), options...); err != nil {
		return jobs, fmt.Errorf("job array %s was submitted, but: %w", jobs.Array, err)
	}
	return jobs, nil
}

// sbatch saves a script that runs the command, submits it and returns its job id.
// The user's options may override the name and the log, but not the given options.
func (s Slurm) sbatch(ctx context.Context, logs, name, idPattern, command string, options ...string) (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(logs, 0o777); err != nil {
		return "", err
	}
	script := filepath.Join(logs, name+".sh")
	text := "#!/bin/sh\nexport GOMAXPROCS=\"${SLURM_CPUS_ON_NODE:-1}\"\ncd " + quote(here) + " && exec " + command + "\n"
	if err := atomicfile.WriteBytes(script, []byte(text)); err != nil {
		return "", err
	}
	// Slurm expands % in the path of a log, unless the path has a backslash.
	folder := strings.ReplaceAll(logs, "%", "%%")
	if strings.Contains(logs, `\`) {
		folder, idPattern = strings.ReplaceAll(logs, `\`, `\\`), "all"
	}
	defaults := []string{"--job-name=temper-" + name, "--open-mode=append", "--output=" + folder + "/" + name + "-" + idPattern + ".log"}
	cmd := exec.CommandContext(ctx, "sbatch", slices.Concat(defaults, s.Sbatch, options, []string{"--parsable", script})...)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	// With --wait, sbatch also fails if the job does; Collect then says why.
	id, _, _ := strings.Cut(strings.TrimSpace(string(out)), ";")
	if ctx.Err() != nil {
		return id, ctx.Err()
	}
	if id == "" {
		return "", fmt.Errorf("sbatch did not take the %s job: %s", name, cmp.Or(strings.TrimSpace(complaint.String()), fmt.Sprint(err)))
	}
	return id, nil
}

// quote returns the words as a shell reads them back unchanged.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
