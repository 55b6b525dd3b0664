//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

// withServer makes t of one command's load on a fresh server.
func (p plan) withServer(ctx context.Context, t *harness.Trial, drive func(ctx context.Context, url string) (meter.Figures, error)) error {
	server := exec.CommandContext(ctx, p.server)
	server.Stderr = os.Stderr
	in, err := server.StdinPipe()
	if err != nil {
		return err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer server.Wait()
	defer in.Close()
	var url string
	if _, err := fmt.Fscanln(out, &url); err != nil {
		return err
	}
	figures, err := drive(ctx, url)
	if err != nil {
		return err
	}
	response, err := http.Get(url + "/count")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var count float64
	_, err = fmt.Fscan(response.Body, &count)
	asked := float64(p.rate)
	figures[arrived] = count
	figures[offRate] = 100 * max(math.Abs(figures[rate]/asked-1), math.Abs((count-figures[failed])/(asked*p.duration.Seconds())-1))
	*t = harness.Measured(figures)
	return err
}

// runHeadroom also samples the server's memory, as a user would, which vegeta does not.
func (p plan) runHeadroom(ctx context.Context, url string) (meter.Figures, error) {
	return p.headroomLoad(ctx, url, "--rate", strconv.Itoa(p.rate), "--duration", p.duration.String())
}

func (p plan) runUpload(ctx context.Context, url string) (meter.Figures, error) {
	return p.headroomLoad(ctx, url, "--rate", "1", "--duration", "1s", "--upload", p.upload)
}

func (p plan) headroomLoad(ctx context.Context, url string, flags ...string) (meter.Figures, error) {
	out, figures, err := watch(exec.CommandContext(ctx, p.headroom, append([]string{"load", "--json", "--server", url, url + "/work"}, flags...)...))
	if err != nil {
		return nil, err
	}
	var r struct {
		Rate, Failed float64
		Latency      map[string]time.Duration
		Server       struct {
			AllocPerRequest *int64 `json:"alloc_per_request_bytes"`
			Problems        []string
		}
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return nil, err
	}
	if r.Server.AllocPerRequest == nil {
		return nil, fmt.Errorf("the server was not measured: %v", r.Server.Problems)
	}
	figures[rate], figures[failed], figures[allocated] = r.Rate, r.Failed, float64(*r.Server.AllocPerRequest)/1024
	return withLatencies(figures, r.Latency, "p50_ns", "p90_ns", "p99_ns"), nil
}

func (p plan) runVegeta(ctx context.Context, url string) (meter.Figures, error) {
	results := p.vegeta + ".results"
	attack := exec.CommandContext(ctx, p.vegeta, "attack", "-rate", strconv.Itoa(p.rate), "-duration", p.duration.String(), "-output", results)
	attack.Stdin = strings.NewReader("GET " + url + "/work\n")
	_, figures, err := watch(attack)
	if err != nil {
		return nil, err
	}
	out, err := exec.CommandContext(ctx, p.vegeta, "report", "-type", "json", results).Output()
	if err != nil {
		return nil, err
	}
	var m struct {
		Rate, Requests, Success float64
		Latencies               map[string]time.Duration
	}
	err = json.Unmarshal(out, &m)
	figures[rate], figures[failed] = m.Rate, m.Requests*(1-m.Success)
	return withLatencies(figures, m.Latencies, "50th", "90th", "99th"), err
}

func withLatencies(figures meter.Figures, latencies map[string]time.Duration, keys ...string) meter.Figures {
	for i, key := range keys {
		figures[percentiles[i]] = latencies[key].Seconds() * 1000
	}
	return figures
}

// watch runs a command, and samples its resident memory.
func watch(command *exec.Cmd) (stdout []byte, _ meter.Figures, _ error) {
	var out bytes.Buffer
	command.Stdout, command.Stderr = &out, os.Stderr
	if err := command.Start(); err != nil {
		return nil, nil, err
	}
	var resident []float64
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			quarter := func(i int) float64 { return harness.Summarise(resident[i*len(resident)/4 : (i+1)*len(resident)/4]).Max }
			return out.Bytes(), meter.Figures{early: quarter(1), growth: quarter(3) - quarter(1), peak: harness.Summarise(resident).Max}, err
		case <-time.After(100 * time.Millisecond):
			if now, _, err := meter.Resident(command.Process.Pid); err == nil {
				resident = append(resident, float64(now)/(1<<20))
			}
		}
	}
}
