package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/headroom/headroom/bench/internal/output"
	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/bytesize"
)

func writeTables(out io.Writer, r output.Results) error {
	w := output.NewTables(out, r.Host)
	if len(r.Series) > 0 {
		fmt.Fprintln(w, "Figures are medians of the runs that finished, ± half of their range.")
		w.Header("Workload", "Limit", "Peer", "Killed", "Finished", "Wall s", "CPU s", "Peak MiB", "Collections", "Pressure", "Note")
		for _, s := range r.Series {
			seriesRow(w, s)
		}
	}
	if len(r.Smallest) > 0 {
		fmt.Fprintf(w, "The smallest container in which a workload takes at most %v times its unlimited time.\n", trial.Slowdown)
		w.Header("Workload", "Unlimited s", "default", "automemlimit", "headroom")
		for _, s := range r.Smallest {
			w.Row(s.Workload, fmt.Sprintf("%.2f", s.Unlimited.Seconds()),
				smallestCell(s, peer.Default), smallestCell(s, peer.Automemlimit), smallestCell(s, peer.Headroom))
		}
	}
	w.Verdicts(r.Targets)
	return w.Flush()
}

func seriesRow(w output.Tables, s trial.Series) {
	if len(s.Trials) == 0 {
		return
	}
	cells := []string{s.Workload, bytesize.Format(s.Limit), string(s.Peer), output.Count(s, trial.Killed), output.Count(s, trial.Finished)}
	w.Row(append(append(cells, output.Costs(s)...), note(s))...)
}

// note holds what only some workloads measure, and the rarer outcomes.
func note(s trial.Series) string {
	notes := output.RareOutcomes(s)
	if readBack := s.Summarise(func(t trial.Trial) float64 { return float64(t.ReadBack) }); readBack.Max > 0 {
		notes = append(notes, bytesize.Format(int64(readBack.Median))+" read back")
	}
	switch finished := s.Count(trial.Finished) > 0; {
	case s.Kind == workload.Leak:
		notes = append(notes, fmt.Sprintf("ran %.1f s once full", s.LongestAfterFilling().Seconds()))
	case s.Kind == workload.Quiet && finished:
		kept := s.Summarise(func(t trial.Trial) float64 { return float64(t.UseWhenIdle) })
		notes = append(notes, bytesize.Format(int64(kept.Median))+" when idle")
	case s.Kind == workload.Idle && finished:
		allocations := s.Summarise(func(t trial.Trial) float64 { return float64(t.IdleAllocations) })
		notes = append(notes, fmt.Sprintf("%.3f%% of a core, %.0f allocations", 100*s.CPU().Median/s.Wall().Median, allocations.Median))
	}
	return strings.Join(notes, ", ")
}

func smallestCell(s trial.Search, p peer.Peer) string {
	switch size, tried := s.Smallest[p]; {
	case !tried:
		return "-"
	case size == 0:
		return "over " + bytesize.Format(s.Highest)
	case size == s.Lowest:
		return bytesize.Format(size) + " or less"
	default:
		return bytesize.Format(size)
	}
}
