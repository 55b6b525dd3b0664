package testenv

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// image holds a few empty directories. Change the tag when they change.
const image = "headroom-rig:1"

// Docker returns the back end that runs each Spec in a container of its own.
// The first call proves that a limit there really kills, since a daemon can
// accept --memory and not enforce it.
func Docker() (Backend, error) { return provenDocker() }

var provenDocker = sync.OnceValues(func() (Backend, error) {
	if err := ensureImage(); err != nil {
		return nil, err
	}
	hog, err := Build(hogPackage)
	if err != nil {
		return nil, err
	}
	res, err := containers{}.Run(context.Background(), Spec{
		Command: []string{"/hog", "hold=128"},
		Mounts:  map[string]string{"/hog": hog},
		Limit:   32 << 20,
	})
	if err != nil {
		return nil, err
	}
	if !res.OOMKilled {
		return nil, fmt.Errorf("testenv: Docker let a program hold 128 MiB under a limit of 32: %v", res)
	}
	return containers{}, nil
})

const hogPackage = "github.com/headroom/headroom/internal/testenv/hog"

func ensureImage() error {
	if _, err := docker(nil, "image", "inspect", image); err == nil {
		return nil
	}
	var root bytes.Buffer
	w := tar.NewWriter(&root)
	// A volume takes its mode from the image, which lets any user write to it.
	for _, dir := range []string{"bin", "tmp", DiskDir[1:]} {
		if err := w.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o1777}); err != nil {
			return err
		}
	}
	if err := w.Close(); err != nil {
		return err
	}
	_, err := docker(&root, "import", "-", image)
	return err
}

const removeContainer = "docker rm --force --volumes"

type containers struct{}

func (containers) Run(ctx context.Context, spec Spec) (res Result, err error) {
	create, err := createCommand(spec)
	if err != nil {
		return res, err
	}
	container, err := startJanitor(create, removeContainer)
	if err != nil {
		return res, err
	}
	defer func() { err = errors.Join(err, container.cleanUp()) }()
	id := container.made
	control := &Container{id: id}

	stdout := &resizer{pending: spec.Resizes, apply: control.Resize}
	var stderr bytes.Buffer
	running, cancel := context.WithTimeout(ctx, spec.timeout())
	defer cancel()
	attach := exec.CommandContext(running, "docker", "start", "--attach", "--interactive", id)
	attach.Stdin, attach.Stdout, attach.Stderr = strings.NewReader(spec.Stdin), stdout, &stderr
	attach.WaitDelay = 10 * time.Second
	attach.Cancel = control.Kill
	// Its error is mostly the program's own status, which inspect gives better.
	attachErr := attach.Run()
	if ctx.Err() != nil {
		return res, ctx.Err()
	}
	res = Result{Stdout: stdout.out.String(), Stderr: stderr.String(), ResizeErr: stdout.result()}

	state, err := inspect(id)
	if err != nil {
		return res, err
	}
	if state.Status != "exited" {
		return res, fmt.Errorf("testenv: the container is %s, not exited (%v): %s", state.Status, attachErr, res.Stderr)
	}
	res.ExitCode, res.OOMKilled = state.ExitCode, state.OOMKilled
	res.Wall = state.FinishedAt.Sub(state.StartedAt)
	res.TimedOut = running.Err() != nil && res.ExitCode == killedStatus && attachErr != nil
	if res.ExitCode == killedStatus && !res.OOMKilled && !res.TimedOut {
		res.OOMKilled, err = sawOOMEvent(id, state.StartedAt)
	}
	return res, err
}

func createCommand(spec Spec) ([]string, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	if spec.RAM != 0 {
		return nil, errors.New("testenv: Docker cannot set RAM; use Limit, or QEMU")
	}
	mounts := map[string]string{}
	maps.Copy(mounts, spec.Mounts)
	if spec.Script != "" {
		busybox, err := findBusybox()
		if err != nil {
			return nil, err
		}
		mounts[busyboxInside] = busybox
	}
	args := []string{"docker", "create", "--interactive", "--pull=never", "--network=none", "--log-driver=none"}
	if spec.Limit > 0 {
		args = append(args, memoryFlags(spec.Limit)...)
	}
	for inside, host := range mounts {
		host, err := filepath.Abs(host)
		if err != nil {
			return nil, err
		}
		args = append(args, "--mount=type=bind,readonly,source="+host+",target="+inside)
	}
	if spec.Shared != "" {
		args = append(args, "--mount=type=bind,source="+spec.Shared+",target="+spec.Shared)
	}
	for _, pair := range spec.Env {
		args = append(args, "--env="+pair)
	}
	for _, dir := range spec.Tmpfs {
		args = append(args, "--tmpfs="+dir+":exec,mode=1777")
	}
	if spec.Disk {
		args = append(args, "--volume="+DiskDir)
	}
	if spec.User != "" {
		args = append(args, "--user="+spec.User)
	}
	return append(append(args, image), spec.argv()...), nil
}

// memoryFlags makes both limits equal, which leaves no swap.
func memoryFlags(limit int64) []string {
	n := strconv.FormatInt(limit, 10)
	return []string{"--memory=" + n, "--memory-swap=" + n}
}

type containerState struct {
	Status                string
	ExitCode              int
	OOMKilled             bool
	StartedAt, FinishedAt time.Time
}

func inspect(id string) (state containerState, err error) {
	out, err := docker(nil, "container", "inspect", "--format={{json .State}}", id)
	if err != nil {
		return state, err
	}
	return state, json.Unmarshal(out, &state)
}

// sawOOMEvent catches a kill that the daemon heard of only after the exit it
// caused, and so left out of the container's state.
func sawOOMEvent(id string, since time.Time) (bool, error) {
	until := time.Now().Add(300 * time.Millisecond)
	out, err := docker(nil, "events", "--filter=container="+id, "--filter=event=oom",
		"--since="+since.Format(time.RFC3339Nano), "--until="+until.Format(time.RFC3339Nano))
	return len(out) > 0, err
}

// docker runs one short command of the client and returns its output.
func docker(stdin io.Reader, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stderr = stdin, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("testenv: docker %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}
