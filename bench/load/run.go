//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/bench/internal/meter"
)

// A run is one command's load on a fresh server.
type run struct {
	rate          float64
	arrived       float64 // requests, as the server counted them
	failed        float64
	p50, p90, p99 time.Duration
	resident      []float64 // the command's, in MiB, ten times a second
	allocated     float64   // by the server for a request, in bytes
	sent          int64
}

func (p plan) withServer(ctx context.Context, drive func(ctx context.Context, url string) (run, error)) (run, error) {
	server := exec.CommandContext(ctx, p.server)
	server.Stderr = os.Stderr
	in, err := server.StdinPipe()
	if err != nil {
		return run{}, err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return run{}, err
	}
	if err := server.Start(); err != nil {
		return run{}, err
	}
	defer server.Wait()
	defer in.Close()
	var url string
	if _, err := fmt.Fscanln(out, &url); err != nil {
		return run{}, err
	}
	r, err := drive(ctx, url)
	if err != nil {
		return run{}, err
	}
	response, err := http.Get(url + "/count")
	if err != nil {
		return run{}, err
	}
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &r.arrived)
	return r, err
}

// runHeadroom also samples the server's memory, as a user would, which vegeta does not.
func (p plan) runHeadroom(ctx context.Context, url string) (run, error) {
	return p.headroomLoad(ctx, url, "--rate", strconv.Itoa(p.rate), "--duration", p.duration.String())
}

func (p plan) runUpload(ctx context.Context, url string) (run, error) {
	return p.headroomLoad(ctx, url, "--rate", "1", "--duration", "1s", "--upload", p.upload)
}

func (p plan) headroomLoad(ctx context.Context, url string, flags ...string) (run, error) {
	out, resident, err := watch(exec.CommandContext(ctx, p.headroom, append([]string{"load", "--json", "--server", url, url + "/work"}, flags...)...))
	if err != nil {
		return run{}, err
	}
	var r struct {
		Rate, Failed float64
		BytesSent    int64 `json:"bytes_sent"`
		Latency      map[string]time.Duration
		Server       struct {
			AllocPerRequest *int64 `json:"alloc_per_request_bytes"`
			Problems        []string
		}
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return run{}, err
	}
	if r.Server.AllocPerRequest == nil {
		return run{}, fmt.Errorf("the server was not measured: %v", r.Server.Problems)
	}
	return run{
		rate: r.Rate, failed: r.Failed, p50: r.Latency["p50_ns"], p90: r.Latency["p90_ns"], p99: r.Latency["p99_ns"],
		resident: resident, allocated: float64(*r.Server.AllocPerRequest), sent: r.BytesSent,
	}, nil
}

func (p plan) runVegeta(ctx context.Context, url string) (run, error) {
	results := p.vegeta + ".results"
	attack := exec.CommandContext(ctx, p.vegeta, "attack", "-rate", strconv.Itoa(p.rate), "-duration", p.duration.String(), "-output", results)
	attack.Stdin = strings.NewReader("GET " + url + "/work\n")
	_, resident, err := watch(attack)
	if err != nil {
		return run{}, err
	}
	out, err := exec.CommandContext(ctx, p.vegeta, "report", "-type", "json", results).Output()
	if err != nil {
		return run{}, err
	}
	var m struct {
		Rate, Requests, Success float64
		Latencies               map[string]time.Duration
	}
	err = json.Unmarshal(out, &m)
	return run{rate: m.Rate, failed: m.Requests * (1 - m.Success), p50: m.Latencies["50th"], p90: m.Latencies["90th"], p99: m.Latencies["99th"], resident: resident}, err
}

// watch runs a command, and samples its resident memory.
func watch(command *exec.Cmd) (stdout []byte, resident []float64, _ error) {
	var out bytes.Buffer
	command.Stdout, command.Stderr = &out, os.Stderr
	if err := command.Start(); err != nil {
		return nil, nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			return out.Bytes(), resident, err
		case <-time.After(100 * time.Millisecond):
			if now, _, err := meter.Resident(command.Process.Pid); err == nil {
				resident = append(resident, float64(now)/(1<<20))
			}
		}
	}
}
