package supervise

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/testenv"
)

func puppet(t *testing.T) string {
	link := filepath.Join(t.TempDir(), "puppet")
	check(t, os.Symlink(testenv.MustBuild(t, "./testdata/puppet"), link))
	return link
}

func mustRun(t *testing.T, cmd Command) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := Run(ctx, cmd)
	check(t, err)
	return result
}

func watchdogCap(t *testing.T, limit int64) *Cap {
	t.Helper()
	watchdog, err := NewCap(limit, "")
	check(t, err)
	if watchdog.ByKernel() || !strings.Contains(watchdog.String(), "watchdog") {
		t.Fatalf("got %v, want a watchdog", watchdog)
	}
	return watchdog
}

func TestRunMeasuresAShortChild(t *testing.T) {
	result := mustRun(t, Command{Args: []string{puppet(t), "hold=200"}})
	if result.Peak < 195*mib || result.Peak > 220*mib || result.PeakIsBound || result.Largest.Name != "puppet" || result.CPU <= 0 {
		t.Errorf("got %+v", result)
	}
}

func TestRunDoesNotTakeItsOwnMemoryForTheChilds(t *testing.T) {
	if result := mustRun(t, Command{Args: []string{"true"}}); !result.PeakIsBound || result.Largest.Name != "true" {
		t.Errorf("got %+v", result)
	}
}

func TestMaxRSSIsCreditedToTheRightProcess(t *testing.T) {
	for name, c := range map[string]struct {
		faults, descendantFaults int64
		seen, want               Process
	}{
		"a child alone":              {90, 0, Process{}, Process{"sh", 100 * mib}},
		"seen on its way up":         {90, 25000, Process{"compile", 80 * mib}, Process{"compile", 100 * mib}},
		"a grandchild never seen":    {90, 25000, Process{"sh", 2 * mib}, Process{"", 100 * mib}},
		"a script that ends in exec": {25000, 90, Process{"cat", 2 * mib}, Process{"sh", 100 * mib}},
	} {
		w := watcher{ownPeak: 5 * mib, child: kernel.Stat{Name: "sh", Faults: c.faults, ChildFaults: c.descendantFaults}}
		result := Result{Largest: c.seen}
		if w.applyMaxRSS(&result, 100*mib); result.Largest != c.want || result.Peak != 100*mib {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}

func TestRunEndsTheGroupWithItsContext(t *testing.T) {
	output, childOutput, err := os.Pipe()
	check(t, err)
	defer output.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = bufio.NewReader(output).ReadString('\n')
	}()
	result, err := Run(ctx, Command{Args: []string{"sh", "-c", "sleep 600 & echo started; wait"}, Stdout: childOutput})
	if !errors.Is(err, context.Canceled) || result.Signal != syscall.SIGKILL || result.Status != 137 || result.ChildOOMKilled {
		t.Errorf("got %+v, %v", result, err)
	}
	childOutput.Close()
	check(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the grandchild lives on: %v", err)
	}
}

// measureWhenReady starts a command, waits for so many lines from it, and then measures its tree.
func measureWhenReady(t *testing.T, lines int, args ...string) *tree {
	t.Helper()
	tree := newTree(kernel.System)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
	})
	for reader := bufio.NewReader(output); lines > 0; lines-- {
		_, err := reader.ReadString('\n')
		check(t, err)
	}
	tree.processes.Add(cmd.Process.Pid)
	tree.refresh()
	tree.refresh()
	return tree
}

func TestForksShareTheirPages(t *testing.T) {
	tree := measureWhenReady(t, 4, "sh", "-c",
		`big=$(head -c 20000000 /dev/zero | tr '\0' x); for i in 1 2 3 4; do (echo ready; sleep 600; :) & done; wait`)
	bound, processes := tree.bound()
	if exact := tree.exact(); processes < 5 || exact.held < 19*mib || exact.held > bound.held/3 {
		t.Errorf("%d processes hold %+v, with shared pages in full %+v", processes, exact, bound)
	}

	dog := watchdog{limit: bound.held / 2, onKill: func(victim Process, _ int64) { t.Errorf("killed %+v", victim) }}
	dog.guard(tree, bound, processes, 0)
}

func TestWatchdogSparesMappedFiles(t *testing.T) {
	// Beside the sources, since the temporary directory may be in memory.
	file, err := os.CreateTemp("testdata", "mapped-*")
	check(t, err)
	defer os.Remove(file.Name())
	check(t, errors.Join(file.Truncate(100*mib), file.Close()))

	tree := measureWhenReady(t, 1, puppet(t), "map="+file.Name(), "say=ready", "sleep")
	bound, processes := tree.bound()
	if bound.total() < 95*mib {
		t.Fatalf("only %+v is resident", bound)
	}
	if bound.files < 95*mib {
		t.Skip("the sources are in memory too")
	}
	dog := watchdog{limit: 50 * mib, onKill: func(victim Process, _ int64) { t.Errorf("killed %+v", victim) }}
	dog.guard(tree, bound, processes, 0)
}

func TestWatchdogKillsTheChild(t *testing.T) {
	result := mustRun(t, Command{Args: []string{puppet(t), "hold=100", "sleep"}, Cap: watchdogCap(t, 50*mib)})
	if result.Signal != syscall.SIGKILL || result.WatchdogKills != 1 || !result.ChildOOMKilled {
		t.Errorf("got %+v", result)
	}
}

func TestWatchdogKillsOnlyTheLargestOfATreeThatIsTooLarge(t *testing.T) {
	const script = `"$0" name=small hold=30 sleep & small=$!; "$0" name=large hold=90 sleep; kill $small; wait $small`
	victims := make(chan string, 3)
	result := mustRun(t, Command{
		Args:           []string{"sh", "-c", "exec 2>/dev/null; " + script, puppet(t)},
		Cap:            watchdogCap(t, 110*mib),
		OnWatchdogKill: func(victim Process, _ int64) { victims <- victim.Name },
	})
	if result.Status != 128+int(syscall.SIGTERM) || result.WatchdogKills != 1 || result.ChildOOMKilled || <-victims != "large" {
		t.Errorf("got %+v", result)
	}
}

func TestAnOrdinaryDirectoryIsNoCgroup(t *testing.T) {
	dir := t.TempDir()
	if _, err := findParent(dir); err != errNotV2 {
		t.Errorf("got %v, want %v", err, errNotV2)
	}
}
