// Package demo is "headroom demo": a program dies at its limit, the doctor gives its verdict, and the same program
// finishes under the governor. Every figure and verdict that it prints comes from those runs.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/input"
	"github.com/headroom/headroom/cmd/internal/doctor/report"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// A Demo says how to start the subject, and where to tell the story.
type Demo struct {
	Command []string // calls [Subject]
	Out     *os.File // also for the subject's lines
}

// Run tells the story. It fails if a run does not go as told, and leaves nothing behind.
func (d Demo) Run(ctx context.Context) error {
	reader, _ := cgroup.Open("") // What cannot be read only costs the kernel's limit; the watchdog is left.
	defer reader.Close()
	if found, err := reader.Read(); err == nil {
		if err := checkRoom(found); err != nil {
			return err
		}
	}
	// An image FROM scratch has no /tmp, but every container has /dev/shm.
	dir, err := makeFolder(os.TempDir(), "/dev/shm")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	plainDir := filepath.Join(dir, "plain")

	fmt.Fprintf(d.Out, "1. A search server keeps %s of vectors under a limit of %s.\n   HEADROOM=observe records it, and leaves Go's defaults as they are:\n\n",
		bytesize.Format(vectors*dimensions*4), bytesize.Format(limit))
	look := newLook(ctx)
	plain, err := d.play(ctx, "observe", plainDir, reader, look.start)
	walks := look.finish()
	if err != nil {
		return err
	}
	if plain.Status == 0 {
		return errors.New("the first run was not ended at its limit, as when Ctrl-Z suspends its watchdog; run the demo again")
	}
	if !plain.killed() {
		return fmt.Errorf("the first run should have reached its limit, but it ended with status %d", plain.Status)
	}

	if len(walks) > 0 {
		fmt.Fprint(d.Out, "2. It left a recording, and \"headroom heap\" had looked at it. \"headroom doctor\" reads both:\n\n")
	} else {
		fmt.Fprint(d.Out, "2. It left a recording. \"headroom doctor\" reads it:\n\n")
	}
	if err := d.diagnose(ctx, plainDir, walks); err != nil {
		return err
	}

	fmt.Fprint(d.Out, "\n3. The same program under the same limit, with HEADROOM=on:\n\n")
	governed, err := d.play(ctx, "on", filepath.Join(dir, "governed"), reader, nil)
	if err != nil {
		return err
	}
	if governed.Status != 0 {
		return fmt.Errorf("the second run should have finished, but it ended with status %d", governed.Status)
	}
	_, err = fmt.Fprint(d.Out, `For a program of your own:

   import _ "github.com/headroom/headroom/auto"    in package main, or
   headroom run -- ./app                                if you cannot rebuild it
`)
	return err
}

// makeFolder makes one for the recordings in usual, or else in spare.
func makeFolder(usual, spare string) (string, error) {
	const prefix = "headroom-demo-"
	dir, err := os.MkdirTemp(usual, prefix)
	if err == nil {
		return dir, nil
	}
	if dir, err := os.MkdirTemp(spare, prefix); err == nil {
		return dir, nil
	}
	return "", fmt.Errorf("the demo needs a folder for its recordings; set TMPDIR to one that can be written: %w", err)
}

// checkRoom keeps the demo from causing a kill that it does not mean to.
func checkRoom(found cgroup.Memory) error {
	const need = 3 * limit / 2
	if free := found.Limit - found.Use.Total; found.Limit > 0 && free < need {
		return fmt.Errorf("the demo needs %s of memory and %s is free here; run it where there is more",
			bytesize.Format(need), bytesize.Format(max(free, 0)))
	}
	return nil
}

type outcome struct{ supervise.Result }

func (o outcome) killed() bool { return o.ChildOOMKilled || !enforceable && o.Status == statusAtLimit }

// play runs the subject under the limit, and says how it ended.
func (d Demo) play(ctx context.Context, mode, dir string, reader *cgroup.Reader, onStart func(pid int)) (outcome, error) {
	child := supervise.Command{Args: d.Command, Env: subjectEnv(os.Environ(), mode, dir), Cgroup: reader, OnStart: onStart}
	enforcer := "a watchdog of its own, which stands in for the kernel"
	if enforceable {
		var err error
		if child.Cap, err = supervise.NewCap(limit, reader.Group()); err != nil {
			return outcome{}, err
		}
		defer child.Cap.Close()
		if enforcer = "a watchdog, which stands in for the kernel"; child.Cap.ByKernel() {
			enforcer = "the kernel"
		}
	}
	result, err := d.relay(ctx, child)
	if err != nil {
		return outcome{}, err
	}
	ended := outcome{result}
	switch seconds := result.Elapsed.Seconds(); {
	case ended.killed():
		fmt.Fprintf(d.Out, "   KILLED after %.1f s, by %s\n\n", seconds, enforcer)
	case result.Status == 0:
		fmt.Fprintf(d.Out, "   FINISHED after %.1f s, with every answer right\n\n", seconds)
	}
	return ended, nil
}

// relay runs the child and passes its lines on. The child is outside the terminal's foreground, where a write of its
// own could stop it, and a closed pipe would look like a run gone wrong.
func (d Demo) relay(ctx context.Context, child supervise.Command) (supervise.Result, error) {
	lines, end, err := os.Pipe()
	if err != nil {
		return supervise.Result{}, err
	}
	defer lines.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	copied := make(chan error)
	go func() {
		_, err := io.Copy(d.Out, lines)
		if err != nil {
			cancel()
		}
		copied <- err
	}()
	child.Stdout = end
	result, err := supervise.Run(ctx, child)
	end.Close()
	return result, cmp.Or(<-copied, err)
}

// subjectEnv leaves out the user's own settings, which would change the story.
func subjectEnv(env []string, mode, dir string) []string {
	env = environ.Without(env, append(environ.Names(env, config.ModeVariable), "GOGC", "GOMEMLIMIT", "GODEBUG")...)
	return append(env, config.ModeVariable+"="+mode, config.LimitVariable+"="+strconv.FormatInt(limit, 10), config.DirVariable+"="+dir)
}

func (d Demo) diagnose(ctx context.Context, dir string, walks []evidence.HeapWalk) error {
	facts, err := input.Read(ctx, []string{dir}, input.Options{})
	if err != nil {
		return err
	}
	if !facts.Usable() {
		return errors.New("the first run left no recording; check that the temporary folder has room, or set TMPDIR")
	}
	facts.Walks = walks
	diagnosis := report.Of(facts)
	diagnosis.Code = report.ReadCode(diagnosis.Findings, ".")
	if err := diagnosis.WriteText(d.Out, tty.StyleFor(d.Out, os.Getenv)); err != nil {
		return err
	}
	_, err = fmt.Fprint(d.Out, caveat(diagnosis.Findings))
	return err
}

// caveat keeps a wrong verdict from passing for the story.
func caveat(findings []diagnose.Finding) string {
	if len(findings) > 0 && findings[0].Kind == diagnose.GCHeadroom {
		return ""
	}
	return "\n   The real cause is gc_headroom. This recording caught too little to show it,\n" +
		"   as happens when the temporary folder is full or the machine is very busy.\n"
}
