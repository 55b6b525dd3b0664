package fleettest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Backfill writes the fleet into dir as Prometheus's blocks. A block's length is 2, 6, 18, 54 or 162 hours.
// promtool reads its whole input for each block, so it is given one block at a time.
func (f *Fleet) Backfill(ctx context.Context, dir string, block time.Duration, progress func(done time.Duration)) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	text := filepath.Join(dir, "samples.txt")
	defer os.Remove(text)
	begin := time.Duration(f.End.Add(-f.Span).UnixNano())
	for from := -(begin % block); from <= f.Span; from += block {
		file, err := os.Create(text)
		if err != nil {
			return err
		}
		if err := errors.Join(f.write(file, from, from+block), file.Close()); err != nil {
			return err
		}
		promtool := exec.CommandContext(ctx, "promtool", "tsdb", "create-blocks-from", "openmetrics", "--quiet", "--max-block-duration="+block.String(), text, dir)
		if out, err := promtool.CombinedOutput(); err != nil {
			return fmt.Errorf("promtool: %w: %s", err, out)
		}
		if progress != nil {
			progress(min(from+block, f.Span))
		}
	}
	return nil
}

// Serve starts Prometheus on the blocks in dir, scraping nothing, and waits until it is ready.
func Serve(ctx context.Context, dir string, flags ...string) (url string, stop func(), err error) {
	config := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(config, nil, 0o644); err != nil {
		return "", nil, err
	}
	// Blocks of at most two hours turn compaction off, so the blocks stay as they were written.
	return start(ctx, "prometheus", "--web.listen-address=", append(flags, "--config.file="+config, "--storage.tsdb.path="+dir,
		"--log.level=error", "--storage.tsdb.retention.time=10y", "--storage.tsdb.max-block-duration=2h"))
}

// ServeVictoriaMetrics starts VictoriaMetrics with its data in dir, and imports the fleet.
func (f *Fleet) ServeVictoriaMetrics(ctx context.Context, dir string) (url string, stop func(), err error) {
	url, stop, err = start(ctx, "victoria-metrics", "-httpListenAddr=",
		[]string{"-storageDataPath=" + dir, "-retentionPeriod=100y", "-loggerLevel=ERROR", "-memory.allowedBytes=256MiB"})
	if err != nil {
		return "", nil, err
	}
	samples, w := io.Pipe()
	go func() { w.CloseWithError(f.write(w, 0, f.Span+1)) }()
	err = errors.Join(post(url+"/api/v1/import/prometheus", samples), post(url+"/internal/force_flush", nil))
	if err != nil {
		stop()
	}
	return url, stop, err
}

func post(url string, body io.Reader) error {
	client := http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Post(url, "text/plain", body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}

// start runs a server on a free port of loopback. Another program may take the port first, so it tries three.
func start(ctx context.Context, program, listenFlag string, flags []string) (url string, stop func(), err error) {
	for range 3 {
		if url, stop, err = startOnce(ctx, program, listenFlag, flags); err == nil {
			break
		}
	}
	return url, stop, err
}

func startOnce(ctx context.Context, program, listenFlag string, flags []string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().String()
	listener.Close()
	server := exec.CommandContext(ctx, program, append(flags, listenFlag+address)...)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan struct{})
	go func() { server.Wait(); close(ended) }()
	stop = func() { server.Process.Kill(); <-ended }

	url = "http://" + address
	for deadline := time.After(2 * time.Minute); post(url+"/api/v1/query?query=1", nil) != nil; {
		select {
		case <-ended:
			return "", nil, fmt.Errorf("%s ended: %v", program, server.ProcessState)
		case <-deadline:
			stop()
			return "", nil, fmt.Errorf("%s did not get ready", program)
		case <-time.After(50 * time.Millisecond):
		}
	}
	return url, stop, nil
}
