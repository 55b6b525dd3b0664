package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// A Job tells a process what to run.
type Job struct {
	Workload string
	Peer     string
	// Scale multiplies the work and the memory that it holds.
	Scale float64
	// Passes, if above one, has the import replace every object so many times in
	// all, as a server lives on after its first load.
	Passes int `json:",omitempty"`
	// ShrinksTo is the limit to wait for after ShrinkLine. Zero is no change.
	ShrinksTo int64
	// DiskDir and TmpfsDir are empty directories to write in, on a disk and in
	// memory. GoRoot holds the standard library's source.
	DiskDir, TmpfsDir, GoRoot string
	// Child selects the workload's second process.
	Child bool
}

// Arg encodes the job as the one argument that [Main] takes.
func (j Job) Arg() string {
	text, _ := json.Marshal(j) // fails only for a Scale that is not a number, which Main refuses
	return string(text)
}

func parseJob(arg string) (Job, error) {
	var j Job
	if err := json.Unmarshal([]byte(arg), &j); err != nil {
		return Job{}, fmt.Errorf("malformed job: %w", err)
	}
	if j.Scale <= 0 {
		return Job{}, errors.New("a job needs a scale above zero")
	}
	return j, nil
}

// Main runs the job in args, and prints its reports to stdout. A workload with
// a second process runs this same executable again, which must then call Main.
func Main(args []string, stdout io.Writer) error {
	if len(args) != 1 {
		return errors.New("want one argument: a job, as JSON")
	}
	job, err := parseJob(args[0])
	if err != nil {
		return err
	}
	w, err := Find(job.Workload)
	if err != nil {
		return err
	}
	run := w.run
	if job.Child {
		run = w.child
	}
	if run == nil {
		return fmt.Errorf("%s has no child", w.Name)
	}
	m := meter.Start(stdout)
	if job.Child {
		m.StopSampling() // the parent's samples cover the whole container
	}
	if err := peer.Start(job.Peer, m, job.ShrinksTo > 0); err != nil {
		return m.Finish(err)
	}
	return m.Finish(run(&process{Job: job, meter: m, stdout: stdout}))
}

// A process is a workload's view of its run.
type process struct {
	Job
	meter  *meter.Meter
	stdout io.Writer
}

func (p *process) scaled(n int) int { return max(1, int(float64(n)*p.Scale)) }

// child prepares the workload's second process, in the charge of the given peer.
func (p *process) child(in string) *exec.Cmd {
	job := p.Job
	job.Peer, job.Child = in, true
	cmd := exec.Command(os.Args[0], job.Arg())
	cmd.Stderr = os.Stderr
	return cmd
}
