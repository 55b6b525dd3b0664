package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/formats"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
)

var errNoEvidence = usageErrorf("give a file, a folder, a URL, - for standard input, or --pid")

type doctorFlags struct {
	asJSON  bool
	html    string
	kill    string
	tls     tlsFlags
	options input.Options
}

func newDoctorCommand() *cobra.Command {
	var flags doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [flags] FILE|DIR|URL|-...",
		Short: "Name the cause of a memory problem, the line at fault and the fix",
		Long: `Name the cause of a memory problem, the line at fault and the fix, from whatever
evidence there is: logs, pastes, profiles, bundles, a net/http/pprof URL or a
process.

` + doctorReads(),
		Example: `  headroom doctor app.log heap.pb.gz
  kubectl logs --previous api-0 | headroom doctor --limit 512MiB -
  headroom doctor http://localhost:6060/debug/pprof
  headroom doctor --pid 4242 --json
  headroom doctor --html report.html /var/lib/headroom`,
		RunE: flags.run,
	}
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&flags.html, "html", "", "also write a self-contained page, with a timeline and flame graphs, to `FILE`")
	cmd.Flags().String("limit", "", "the memory limit's `SIZE`; it overrides any in the evidence")
	cmd.Flags().IntVar(&flags.options.PID, "pid", 0, "read the running process with this `PID`, its Go runtime and its cgroup (Linux)")
	cmd.Flags().StringVar(&flags.kill, "kill", "", "of several kills in a kernel's log, judge that with this number or victim's `NAME`")
	cmd.Flags().DurationVar(&flags.options.Interval, "interval", input.DefaultInterval, "the time between the two samples of a URL or a process")
	flags.tls.add(cmd)
	return cmd
}

// doctorMemory is what Go may take while the doctor runs, which is often where memory is short.
const doctorMemory = 96 * bytesize.MiB

func (f *doctorFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.check(cmd, args)
	if err != nil {
		return err
	}
	implied := len(args) == 0 && options.PID == 0
	if implied {
		if !redirected(options.Stdin) {
			return errNoEvidence
		}
		args = []string{"-"}
	}
	options.PID = behindRun(cmd, options.PID)
	// Its bounds keep the live heap within this, but not the garbage. A walk of a process has its own.
	if options.PID == 0 {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), doctorMemory)))
	}
	facts, err := input.Read(cmd.Context(), args, options)
	if err != nil {
		return err
	}
	if implied && !facts.Usable() {
		return fmt.Errorf("standard input holds no evidence: %w", errNoEvidence)
	}

	facts.Target.CAFile, facts.Target.CertFile, facts.Target.KeyFile = f.tls.caFile, f.tls.certFile, f.tls.keyFile
	if f.kill != "" {
		if err := facts.ChooseKill(f.kill); err != nil {
			return usageErrorf("--kill: %w", err)
		}
	}

	diagnosis := report.Of(facts)
	if err := diagnosis.WriteProblems(cmd.ErrOrStderr()); err != nil {
		return err
	}
	if !facts.Usable() {
		return errors.New("found no evidence to use\n" + doctorReads())
	}
	diagnosis.Code = report.ReadCode(diagnosis.Findings, ".")
	switch out := cmd.OutOrStdout(); {
	case f.html == "-":
	case f.asJSON:
		err = diagnosis.WriteJSON(out)
	default:
		err = diagnosis.WriteText(out, tty.StyleFor(out, os.Getenv))
	}
	if f.html == "" {
		return err
	}
	return errors.Join(err, f.writePage(cmd, diagnosis, facts))
}

func (f *doctorFlags) writePage(cmd *cobra.Command, diagnosis report.Diagnosis, facts *evidence.Facts) error {
	page, err := diagnosis.Page(facts)
	if err != nil {
		return err
	}
	if f.html == "-" {
		return page.Write(cmd.OutOrStdout())
	}
	if err := page.Save(f.html); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "headroom: wrote", tty.Safe(f.html))
	return nil
}

// checkPage runs before the evidence is read, which may take long and, from a pipe, cannot be done again.
func (f *doctorFlags) checkPage(args []string) error {
	if f.html == "-" {
		if f.asJSON {
			return errors.New("the page and --json cannot share standard output; give a file's name")
		}
		return nil
	}
	if page, err := os.Stat(f.html); err == nil {
		for _, arg := range args {
			if given, err := os.Stat(arg); err == nil && os.SameFile(page, given) && !page.IsDir() {
				return fmt.Errorf("%q is a piece of the evidence: give a new name for the page, such as report.html", f.html)
			}
		}
	}
	return htmlpage.File.Check(f.html)
}

func (f *doctorFlags) check(cmd *cobra.Command, args []string) (input.Options, error) {
	options := f.options
	options.Stdin, options.Memory = cmd.InOrStdin(), probe.MemoryOf
	options.Progress = func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), tty.Safe(note)) }
	var err error
	if options.Limit, err = givenLimit(cmd); err != nil {
		return options, err
	}
	if options.TLS, err = f.tls.config(); err != nil {
		return options, err
	}
	if cmd.Flags().Changed("pid") && options.PID <= 0 {
		return options, usageErrorf("--pid: %d is not a process ID", options.PID)
	}
	for _, arg := range args {
		if pid, err := strconv.ParseUint(arg, 10, 22); err == nil {
			if _, err := os.Stat(arg); errors.Is(err, os.ErrNotExist) {
				return options, usageErrorf("there is no file %s; for the process, give --pid %d", arg, pid)
			}
		}
	}
	if cmd.Flags().Changed("html") {
		if err := f.checkPage(args); err != nil {
			return options, usageErrorf("--html: %w", err)
		}
	}
	if options.Interval <= 0 {
		return options, usageErrorf("--interval: it must be above zero")
	}
	return options, nil
}

// givenLimit returns the size in --limit, or 0 if the flag is not set.
func givenLimit(cmd *cobra.Command) (int64, error) {
	limit, err := positiveSizeFlag(cmd, "limit")
	if limit > 0 && limit < bytesize.MiB {
		return 0, usageErrorf("--limit: %s is too little for any Go program; give a unit, as in 512MiB", bytesize.Format(limit))
	}
	return limit, err
}

// redirected reports whether stdin is a pipe or a file, rather than a terminal.
func redirected(stdin io.Reader) bool {
	f, ok := stdin.(*os.File)
	if !ok {
		return true
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func doctorReads() string {
	return "It reads these by their content, alone or amid prose, and in gzip, tar or zip:\n  " +
		strings.Join(formats.Names(), "\n  ")
}
