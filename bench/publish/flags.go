package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/headroom/headroom/bench/internal/command"
)

type options struct {
	sections []section
	try      string
}

// parseFlags writes to help only what -help asks for.
func parseFlags(args []string, help io.Writer) (options, error) {
	var opts options
	flags := flag.NewFlagSet("publish", flag.ContinueOnError)
	flags.Usage = func() { writeHelp(flags) }
	only := flags.String("only", "", "measure these `sections`, a comma-separated list, and keep the others' figures")
	slow := flags.Bool("slow", false, "measure the slow sections too")
	renderOnly := flags.Bool("render", false, "measure nothing, and render the figures that are kept")
	flags.StringVar(&opts.try, "try", "", "check that it works: make the fewest and smallest runs, and write to this `folder`")

	switch err := command.Parse(flags, args, help); {
	case err != nil:
		return opts, err
	case *renderOnly && (*slow || *only != ""):
		return opts, errors.New("-render measures nothing, so it takes neither -only nor -slow")
	case *renderOnly:
		return opts, nil
	}
	names := command.List(*only)
	for _, name := range names {
		if _, err := findSection(name); err != nil {
			return opts, fmt.Errorf("%w; -help lists them", err)
		}
	}
	for _, s := range sections {
		if slices.Contains(names, s.name) || len(names) == 0 && (*slow || !s.slow) {
			opts.sections = append(opts.sections, s)
		}
	}
	return opts, nil
}

func writeHelp(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprintf(out, "Usage: go run ./bench/publish [flags]\n\nIt rewrites %s and %s, in about 20 minutes on two quiet cores.\n"+
		"It needs Docker and a C compiler. For example: go run ./bench/publish -only backup,calls\n\nFlags:\n", pageFile, dataFile)
	flags.PrintDefaults()
	fmt.Fprintln(out, "\nSections:")
	for _, s := range sections {
		note := ""
		if s.slow {
			note = " (slow)"
		}
		fmt.Fprintf(out, "  %-12s  %s%s\n", s.name, s.title, note)
	}
}
