package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/bench/internal/trial"
	"github.com/headroom/headroom/bench/internal/workload"
	"github.com/headroom/headroom/internal/bytesize"
)

// writeTables prints Markdown that is also aligned for a terminal.
func (r results) writeTables(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	fmt.Fprintf(w, "%s, %s, %d cores.\n", r.Host.Go, r.Host.Arch, r.Host.Cores)
	if len(r.Series) > 0 {
		fmt.Fprintln(w, "Figures are medians of the runs that finished, ± half of their range.")
		header(w, "Workload", "Limit", "Peer", "Killed", "Finished", "Wall s", "CPU s", "Peak MiB", "Collections", "Pressure", "Note")
		for _, s := range r.Series {
			seriesRow(w, s)
		}
	}
	if len(r.Smallest) > 0 {
		fmt.Fprintf(w, "The smallest container in which a workload takes at most %v times its unlimited time.\n", trial.Slowdown)
		header(w, "Workload", "Unlimited s", "default", "automemlimit", "headroom")
		for _, s := range r.Smallest {
			row(w, s.Workload, fmt.Sprintf("%.2f", s.Unlimited.Seconds()),
				smallestCell(s, peer.Default), smallestCell(s, peer.Automemlimit), smallestCell(s, peer.Headroom))
		}
	}
	if len(r.Targets) > 0 {
		header(w, "Target", "Workload", "headroom", "Status")
		for _, v := range r.Targets {
			row(w, v.Target, v.Workload, v.Figure, string(v.Status))
		}
	}
	return w.Flush()
}

func header(w io.Writer, names ...string) {
	fmt.Fprintln(w)
	row(w, names...)
	fmt.Fprintln(w, strings.Repeat("| ---\t", len(names))+"|")
}

func row(w io.Writer, cells ...string) { fmt.Fprintln(w, "| "+strings.Join(cells, "\t| ")+"\t|") }

func seriesRow(w io.Writer, s trial.Series) {
	if len(s.Trials) == 0 {
		return
	}
	count := func(o trial.Outcome) string { return fmt.Sprintf("%d/%d", s.Count(o), len(s.Trials)) }
	peak := s.Summarise(func(t trial.Trial) float64 { return float64(t.Peak) / (1 << 20) })
	collections := s.Summarise(func(t trial.Trial) float64 { return float64(t.Collections) })
	row(w, s.Workload, bytesize.Format(s.Limit), string(s.Peer), count(trial.Killed), count(trial.Finished),
		figure(s.Wall(), 2), figure(s.CPU(), 2), figure(peak, 0), figure(collections, 0), s.WorstPressure().String(), note(s))
}

func figure(s trial.Summary, decimals int) string {
	switch s.N {
	case 0:
		return "-"
	case 1:
		return fmt.Sprintf("%.*f", decimals, s.Median)
	}
	return fmt.Sprintf("%.*f ±%.0f%%", decimals, s.Median, 100*s.Spread())
}

// note holds what only some workloads measure, and the rarer outcomes.
func note(s trial.Series) string {
	var notes []string
	for _, o := range []trial.Outcome{trial.TimedOut, trial.Failed} {
		if n := s.Count(o); n > 0 {
			notes = append(notes, fmt.Sprintf("%d %s", n, o))
		}
	}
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
