package fleettest

import (
	"context"
	"errors"
	"fmt"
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
	// Another program may take the port between its choice and Prometheus's start.
	for range 3 {
		if url, stop, err = serve(ctx, dir, flags); err == nil {
			break
		}
	}
	return url, stop, err
}

func serve(ctx context.Context, dir string, flags []string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address := listener.Addr().String()
	config := filepath.Join(dir, "prometheus.yml")
	if err := errors.Join(listener.Close(), os.WriteFile(config, nil, 0o644)); err != nil {
		return "", nil, err
	}
	// Blocks of at most two hours turn compaction off, so the blocks stay as they were written.
	server := exec.CommandContext(ctx, "prometheus", append(flags, "--config.file="+config, "--storage.tsdb.path="+dir, "--log.level=error",
		"--web.listen-address="+address, "--storage.tsdb.retention.time=10y", "--storage.tsdb.max-block-duration=2h")...)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan struct{})
	go func() { server.Wait(); close(ended) }()
	stop = func() { server.Process.Kill(); <-ended }

	url = "http://" + address
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.After(2 * time.Minute); ; {
		select {
		case <-ended:
			return "", nil, fmt.Errorf("prometheus ended: %v", server.ProcessState)
		case <-deadline:
			stop()
			return "", nil, errors.New("prometheus did not get ready")
		case <-time.After(50 * time.Millisecond):
		}
		if response, err := client.Get(url + "/-/ready"); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return url, stop, nil
			}
		}
	}
}
