package work

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// A Job tells both sides of a workload what to run.
type Job struct {
	Workload string
	Peer     string
	// Scale multiplies the work. Under 1, which is for tests, it also shortens waits.
	Scale float64
	// Length is how long a timed load lasts.
	Length time.Duration
	// Seed varies the work from run to run, in the same way for every peer.
	Seed uint64
	// Socket is the path of the Unix socket on which a server listens.
	Socket string
}

// Arg encodes the job as the one argument that [Main] takes.
func (j Job) Arg() string {
	text, _ := json.Marshal(j) // fails only for a Scale that is not a number
	return string(text)
}

func (j Job) scaled(n int) int { return max(1, int(float64(n)*j.Scale)) }

func (j Job) shortened(d time.Duration) time.Duration {
	return time.Duration(float64(d) * min(1, j.Scale))
}

// random returns the same numbers for the same seed and stream.
func (j Job) random(stream int) *rand.Rand { return rand.New(rand.NewPCG(j.Seed, uint64(stream))) }

// mixedSize makes every order of magnitude from least to most equally likely.
func mixedSize(random *rand.Rand, least, most int) int {
	return int(float64(least) * math.Pow(float64(most)/float64(least), random.Float64()))
}

// A process is a workload's view of its run, inside the container.
type process struct {
	Job
	meter *meter.Meter
}

// Main runs the job in args, and prints its reports to stdout.
func Main(args []string, stdout io.Writer) error {
	var job Job
	if len(args) != 1 || json.Unmarshal([]byte(args[0]), &job) != nil || job.Scale <= 0 {
		return errors.New("want one argument: a job with a scale above zero, as JSON")
	}
	w, err := Find(job.Workload)
	if err != nil {
		return err
	}
	in, ok := w.Peer(job.Peer)
	if !ok {
		return fmt.Errorf("%s has no peer called %q", w.Name, job.Peer)
	}
	p := &process{Job: job, meter: meter.Start(stdout)}
	if err = peer.Start(cmp.Or(in.manager, peer.Default), p.meter, false); err == nil {
		err = w.run(p)
	}
	return p.meter.Finish(err)
}
