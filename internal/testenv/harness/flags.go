package harness

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
)

// Flags is a flag set that checks its values once all are parsed.
type Flags struct {
	*flag.FlagSet
	// Help follows the flags under -help.
	Help   string
	checks []func() error
}

// Check adds a step to the end of parsing. Steps run in order, until one fails.
func (f *Flags) Check(step func() error) { f.checks = append(f.checks, step) }

// Require refuses the call with that message unless ok holds.
func (f *Flags) Require(message string, ok func() bool) {
	f.Check(func() error {
		if ok() {
			return nil
		}
		return errors.New(message)
	})
}

// Count declares a whole number with a lower bound.
func (f *Flags) Count(p *int, name string, value, least int, usage string) {
	f.IntVar(p, name, value, usage)
	f.Require(fmt.Sprintf("-%s must be at least %d", name, least), func() bool { return *p >= least })
}

// Size declares a number of bytes, such as 256MiB. An empty one is zero.
func (f *Flags) Size(p *int64, name, value, usage string) {
	text := f.String(name, value, usage)
	f.Check(func() (err error) {
		if *text == "" {
			return nil
		}
		if *p, err = bytesize.Parse(*text); err != nil {
			return fmt.Errorf("-%s: %w", name, err)
		}
		return nil
	})
}

// Choose declares a comma-separated list of some of all. The default is what p holds, or else all.
func (f *Flags) Choose(p *[]string, name string, all []string, usage string) {
	if *p == nil {
		*p = all
	}
	text := f.String(name, strings.Join(*p, ","), usage)
	f.Check(func() error {
		*p = nil
		for item := range strings.SplitSeq(*text, ",") {
			if !slices.Contains(all, item) {
				return fmt.Errorf("-%s has no %q; choose from %s", name, item, strings.Join(all, ", "))
			}
			if !slices.Contains(*p, item) {
				*p = append(*p, item)
			}
		}
		return nil
	})
}

// Given reports whether the call set the flag.
func (f *Flags) Given(name string) (given bool) {
	f.Visit(func(set *flag.Flag) { given = given || set.Name == name })
	return given
}

func (f *Flags) parse(args []string, help io.Writer) error {
	f.SetOutput(io.Discard)
	err := f.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		f.SetOutput(help)
		f.PrintDefaults()
		fmt.Fprint(help, "\n", f.Help)
	}
	if err == nil && f.NArg() > 0 {
		err = fmt.Errorf("unexpected %q; it takes only flags, which -help lists", f.Arg(0))
	}
	for i := 0; err == nil && i < len(f.checks); i++ {
		err = f.checks[i]()
	}
	return err
}
