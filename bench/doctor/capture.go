package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/doctor/witness"
	"github.com/headroom/headroom/internal/testenv"
)

// A trial is one run of a program in a container.
type trial struct {
	program
	args  []string // $DIR stands for a folder that both sides see, and in which a server's socket is called http
	env   []string
	limit int64
	// load, if set, drives the server. The program is stopped once it returns.
	load func(ctx context.Context, socket string) error
}

// The shell keeps the container until it has been inspected, since the rig removes it.
const trialScript = `%s GODEBUG=gctrace=1 /subject %s >/dev/null 2>$DIR/gc.log & pid=$!
(until [ -e $DIR/loaded ]; do sleep 0.1; done; kill $pid) &
wait $pid; echo $? >$DIR/status; hostname >$DIR/id; mv $DIR/id $DIR/ended
until [ -e $DIR/inspected ]; do sleep 0.1; done; exit $(cat $DIR/status)`

// capture runs the trial, says how it ended, and leaves in out the evidence that matches only, with a prefix to each name.
func (t trial) capture(ctx context.Context, scratch, out, only, prefix string) (outcome string, err error) {
	docker, dockerErr := testenv.Docker()
	binary, err := t.build(ctx, scratch)
	if err = errors.Join(dockerErr, err); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(scratch, "run")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var quoted []string
	for _, arg := range t.args {
		quoted = append(quoted, "'"+strings.ReplaceAll(arg, "$DIR", dir)+"'")
	}
	began := time.Now()
	running, ended := context.WithCancel(ctx)
	loaded, inspected := make(chan error, 1), make(chan error, 1)
	go func() { loaded <- t.drive(running, dir) }()
	go func() { inspected <- inspect(running, dir) }()
	result, err := docker.Run(ctx, testenv.Spec{
		Script: fmt.Sprintf(trialScript, witness.DirVariable+"=$DIR", strings.Join(quoted, " ")),
		Mounts: map[string]string{"/subject": binary}, Env: append([]string{"DIR=" + dir}, t.env...),
		Shared: dir, Disk: true, Limit: t.limit, Timeout: 3 * time.Minute,
	})
	ended()
	loadErr := <-loaded
	if err = errors.Join(err, <-inspected); err != nil {
		return "", fmt.Errorf("%w\n%s", err, result)
	}
	status, _ := os.ReadFile(filepath.Join(dir, "status"))
	switch code := strings.TrimSpace(string(status)); {
	case result.OOMKilled:
		outcome = "killed"
	case loadErr == nil && (code == "0" || t.load != nil && code == "143"):
		outcome = "finished"
	default:
		log, _ := os.ReadFile(filepath.Join(dir, "gc.log"))
		return "", errors.Join(loadErr, fmt.Errorf("exit status %s: %s", code, log[max(len(log)-1000, 0):]))
	}
	return outcome, errors.Join(events(ctx, dir, began), keep(dir, out, only, prefix))
}

func (t trial) drive(ctx context.Context, dir string) error {
	if t.load == nil {
		return nil
	}
	socket, err := await(ctx, filepath.Join(dir, "http"))
	if err == nil {
		err = t.load(ctx, socket)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "loaded"), nil, 0o600))
}

func await(ctx context.Context, name string) (string, error) {
	for {
		if _, err := os.Stat(name); err == nil {
			return name, nil
		}
		select {
		case <-ctx.Done():
			return "", fmt.Errorf("the container ended before it made %s", filepath.Base(name))
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func inspect(ctx context.Context, dir string) error {
	name, err := await(ctx, filepath.Join(dir, "ended"))
	if err != nil {
		return err
	}
	id, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	time.Sleep(500 * time.Millisecond) // for the daemon to hear of a kill
	text, err := exec.CommandContext(ctx, "docker", "inspect", strings.TrimSpace(string(id))).Output()
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "inspect.json"), text, 0o600), os.WriteFile(filepath.Join(dir, "inspected"), nil, 0o600))
}

// events asks how the container ended, which an inspection from before its end cannot show.
func events(ctx context.Context, dir string, since time.Time) error {
	id, err := os.ReadFile(filepath.Join(dir, "ended"))
	if err != nil {
		return err
	}
	text, err := exec.CommandContext(ctx, "docker", "events", "--filter=container="+strings.TrimSpace(string(id)), "--filter=event=oom",
		"--filter=event=die", "--since="+since.Format(time.RFC3339Nano), "--until="+time.Now().Format(time.RFC3339Nano)).Output()
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "events.txt"), text, 0o600))
}

// keep takes the log and the container's records, two heap profiles, and one each of the rest. Samples are from the
// second half of the run, and not from its very end, when the work has drained.
func keep(dir, out, only, prefix string) error {
	names := []string{filepath.Join(dir, "gc.log"), filepath.Join(dir, "inspect.json"), filepath.Join(dir, "events.txt")}
	for pattern, places := range map[string][]int{"heap-*": {55, 80}, "goroutines-*": {80}, "cgroup-*": {80}, "trace-*": {80}} {
		all, _ := filepath.Glob(filepath.Join(dir, pattern)) // the pattern is sound
		for _, percent := range places {
			if len(all) > 0 {
				names = append(names, all[len(all)*percent/100])
			}
		}
	}
	err := os.MkdirAll(out, 0o755)
	for _, name := range names {
		if wanted, _ := filepath.Match(only, filepath.Base(name)); !wanted {
			continue
		}
		content, readErr := os.ReadFile(name)
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(out, prefix+filepath.Base(name)), content, 0o644))
	}
	return err
}
