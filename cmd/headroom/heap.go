package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/heapreport"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/cmd/internal/ui/htmlpage"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/kernel"
)

type heapFlags struct {
	asJSON, stop       bool
	html, pprof, since string
}

func newHeapCommand() *cobra.Command {
	var flags heapFlags
	cmd := &cobra.Command{
		Use:   "heap [flags] PID",
		Short: "Show what holds the memory of a running Go process",
		Long: `Show what holds the memory of a running Go process, and the line that adds to
it. The program needs no change, no port and no symbols, and keeps running.
Names, types and sizes are reported, and never a value from its memory.

It runs on Linux, as the program's user or with CAP_SYS_PTRACE.`,
		Example: `  headroom heap 4242
  headroom heap --html heap.html --pprof heap.pprof 4242
  headroom heap --json 4242 >before.json
  headroom heap --since before.json 4242`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one PID, such as from pgrep; in a container it is often 1")
			}
			return nil
		},
		RunE: flags.run,
	}
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print JSON")
	cmd.Flags().StringVar(&flags.html, "html", "", "also write a self-contained page, with flame graphs, to `FILE`")
	cmd.Flags().StringVar(&flags.pprof, "pprof", "", "also write a profile for go tool pprof to `FILE`")
	cmd.Flags().StringVar(&flags.since, "since", "", "show what grew since the report that --json wrote to `FILE`")
	cmd.Flags().BoolVar(&flags.stop, "stop", false, "pause the program while it is read, for an exact answer")
	return cmd
}

func (f *heapFlags) run(cmd *cobra.Command, args []string) error {
	pid, err := strconv.Atoi(args[0])
	if err != nil || pid <= 0 {
		return usageErrorf("%q is not a PID; find a program's with pgrep", args[0])
	}
	outputs, err := f.outputs(cmd)
	if err != nil {
		return usageError{err}
	}
	var earlier *inspect.Report
	if cmd.Flags().Changed("since") {
		if earlier, err = heapreport.ReadEarlier(f.since); err != nil {
			return usageErrorf("--since: %w", err)
		}
	}

	given := pid
	if pid = behindRun(cmd, given); pid != given && f.stop {
		return fmt.Errorf("--stop pauses only the process that you name: give the program's own PID, %d", pid)
	}
	process, err := inspect.Open(pid)
	if errors.Is(err, inspect.ErrNotGo) {
		if child, name := goDescendant(pid); child != 0 { // a debug container may have no ps
			err = fmt.Errorf("%w: %s is process %d", err, name, child)
		}
	}
	if err != nil {
		return err
	}
	defer process.Close()
	heap := heapreport.Heap{PID: pid, Code: func(at inspect.Frame) string { return report.CodeAt(evidence.Frame(at), ".") }}
	if heap.Report, err = f.read(cmd, process); err != nil {
		return err
	}
	if status, err := kernel.System.Proc(pid).Status(); err == nil {
		heap.Anonymous = status.Anonymous
	}
	if earlier != nil {
		heap.Growth = heapreport.Compare(earlier, heap.Report)
	}
	switch out := cmd.OutOrStdout(); {
	case f.html == "-" || f.pprof == "-":
	case f.asJSON:
		err = heap.WriteJSON(out)
	default:
		err = heap.WriteText(out, tty.StyleFor(out, os.Getenv))
	}
	for _, output := range outputs {
		err = errors.Join(err, output.save(cmd, heap))
	}
	return err
}

func (f *heapFlags) read(cmd *cobra.Command, process *inspect.Process) (*inspect.Report, error) {
	status := tty.NewStatusLine(cmd.ErrOrStderr())
	defer status.Clear()
	due := time.Now().Add(300 * time.Millisecond) // a small heap is read before then
	return process.Heap(cmd.Context(), inspect.Options{Stop: f.stop, Progress: func(p inspect.Progress) {
		if now := time.Now(); now.After(due) {
			due = now.Add(100 * time.Millisecond)
			status.Show(progressText(p))
		}
	}})
}

func progressText(p inspect.Progress) string {
	switch {
	case p.Total > 0:
		return fmt.Sprintf("headroom: %s, %d%%", p.Phase, min(100*p.Done/p.Total, 99))
	case p.Done > 0:
		return fmt.Sprintf("headroom: %s, %s so far", p.Phase, bytesize.Format(p.Done))
	}
	return "headroom: " + p.Phase
}

// A heapOutput is a file that a flag asks for. The path "-" is standard output.
type heapOutput struct {
	flag, path string
	kind       files.Output
	write      func(heapreport.Heap, io.Writer) error
}

// outputs checks the files before the heap is read, which may take long or pause the program.
func (f *heapFlags) outputs(cmd *cobra.Command) (outputs []heapOutput, _ error) {
	taken := map[string]string{}
	if f.asJSON {
		taken["-"] = "json"
	}
	for _, o := range []heapOutput{
		{"html", f.html, htmlpage.File, heapreport.Heap.WritePage},
		{"pprof", f.pprof, heapreport.ProfileFile, heapreport.Heap.WriteProfile},
	} {
		if !cmd.Flags().Changed(o.flag) {
			continue
		}
		path := o.path
		if path != "-" {
			if err := o.kind.Check(path); err != nil {
				return nil, fmt.Errorf("--%s: %w", o.flag, err)
			}
			path, _ = filepath.Abs(path)
		} else if o.flag == "pprof" && tty.TakesEscapes(cmd.OutOrStdout(), os.Getenv) {
			return nil, errors.New("--pprof: a profile is binary, and standard output is a terminal: give a file's name, or redirect it")
		}
		if other := taken[path]; other != "" {
			return nil, fmt.Errorf("--%s and --%s would both write to %q: give each its own file", other, o.flag, o.path)
		}
		taken[path], outputs = o.flag, append(outputs, o)
	}
	return outputs, nil
}

func (o heapOutput) save(cmd *cobra.Command, heap heapreport.Heap) error {
	if o.path == "-" {
		return o.write(heap, cmd.OutOrStdout())
	}
	if err := o.kind.Save(o.path, func(w io.Writer) error { return o.write(heap, w) }); err != nil {
		return fmt.Errorf("--%s: %w", o.flag, err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "headroom: wrote", tty.Safe(o.path))
	return nil
}
