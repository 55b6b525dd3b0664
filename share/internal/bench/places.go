package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/share/internal/bench/work"
)

const (
	modulePath = "github.com/headroom/headroom/share"
	runTimeout = 30 * time.Minute
)

// An outcome is a run that may have been killed, or have failed a check.
type outcome struct {
	work.Result
	killed bool
	fault  error
}

// programs maps each program's path in a container or machine to its path on the host.
type programs map[string]string

func buildPrograms() (programs, error) {
	server, err := testenv.Build(modulePath + "/cmd/headroom-share")
	if err != nil {
		return nil, err
	}
	subject, err := testenv.Build(modulePath + "/internal/bench/subject")
	return programs{"/server": server, "/subject": subject}, err
}

// planFor returns a plan for "headroom-share", "before" or "plain".
func planFor(server string, files int, size int64) work.Plan {
	plan := work.Plan{Server: []string{"/subject", server}, RawBody: server == "plain", Dir: testenv.DiskDir, Files: files, Size: size}
	if server == ours {
		plan.Server = []string{"/server"}
	}
	return plan
}

// onHost calls run with the plan moved to a folder of the host, where there is no limit.
func (p programs) onHost(plan work.Plan, run func(work.Plan) error) (err error) {
	if plan.Dir, err = os.MkdirTemp("", "share-bench-"); err != nil {
		return err
	}
	plan.Server = append([]string{p[plan.Server[0]]}, plan.Server[1:]...)
	return errors.Join(run(plan), os.RemoveAll(plan.Dir))
}

// inContainer runs the server and its client under one limit, so the server has less than all of it.
func (p programs) inContainer(ctx context.Context, plan work.Plan, limit int64) (outcome, error) {
	docker, err := testenv.Docker()
	if err != nil {
		return outcome{}, err
	}
	encoded, err := json.Marshal(plan)
	if err != nil {
		return outcome{}, err
	}
	res, err := docker.Run(ctx, testenv.Spec{
		Command: []string{"/subject", "run", string(encoded)},
		Mounts:  p, Disk: true, Limit: limit, Timeout: runTimeout,
	})
	return readOutcome(res), err
}

func readOutcome(res testenv.Result) outcome {
	o := outcome{killed: res.OOMKilled}
	if !res.OK() {
		o.fault = fmt.Errorf("exit status %d: %s", res.ExitCode, strings.TrimSpace(res.Stderr))
	} else {
		o.fault = json.Unmarshal([]byte(res.Stdout), &o.Result)
	}
	return o
}
