package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/recorder"
)

// These tests plant each fault in a real process, and follow it from the soak's own instruments to its table and error.

const faultyVariable = "SOAK_TEST_FAULTY"

func TestMain(m *testing.M) {
	if dir := os.Getenv(faultyVariable); dir != "" {
		log.Fatal(serveFaultily(dir))
	}
	os.Exit(m.Run())
}

var leaked []any

// serveFaultily leaks more than every allowance at each /leak, and forgets each upload that it acknowledges.
func serveFaultily(recordings string) error {
	if _, err := recorder.Start(recorder.Options{Dir: recordings}); err != nil {
		return err
	}
	go func() {
		io.Copy(io.Discard, os.Stdin) // which ends with the test, however that ends
		os.Exit(1)
	}()
	http.HandleFunc("/collect", func(http.ResponseWriter, *http.Request) { runtime.GC() })
	http.HandleFunc("/leak", func(http.ResponseWriter, *http.Request) {
		for range 16 {
			file, err := os.Open(os.DevNull)
			if err != nil {
				log.Fatal(err)
			}
			leaked = append(leaked, file, bytes.Repeat([]byte{1}, mib))
			go func() { select {} }()
		}
	})
	http.HandleFunc("POST /api/entry", func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		io.WriteString(w, `{"id":"a"}`)
	})
	http.Handle("/api/entries", answering(200, "", "{}"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	log.Printf("listening url=http://%s", listener.Addr())
	return http.Serve(listener, nil)
}

// A child stands in for a container.
type child struct {
	*os.Process
	done chan struct{}
}

func (c child) Done() <-chan struct{}         { return c.done }
func (c child) PID() (int, error)             { return c.Pid, nil }
func (c child) Resize(int64) error            { return errors.ErrUnsupported }
func (c child) Wait() (testenv.Result, error) { <-c.done; return testenv.Result{ExitCode: 137}, nil }
func (c child) Close() error                  { c.Kill(); <-c.done; return nil }

// startFaulty returns a running server, and the context that it ends if it dies.
func startFaulty(t *testing.T) (*server, context.Context) {
	ctx, abort := context.WithCancelCause(t.Context())
	s := &server{tally: newTally("share", t.Output()), recordings: t.TempDir(), abort: abort}
	s.serve = func(_ testenv.Spec, output io.Writer) (container, error) {
		cmd := exec.Command(os.Args[0])
		cmd.Env = []string{faultyVariable + "=" + s.recordings}
		cmd.Stderr = output
		if _, err := cmd.StdinPipe(); err != nil {
			return nil, err
		}
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		c := child{cmd.Process, make(chan struct{})}
		go func() { cmd.Wait(); close(c.done) }()
		return c, nil
	}
	t.Cleanup(func() { s.stop() })
	if err := s.start(ctx); err != nil {
		t.Fatal(err)
	}
	return s, ctx
}

// wantFailure puts what became of s into a run that is otherwise sound.
func wantFailure(t *testing.T, s *server, targets ...string) {
	t.Helper()
	r, seen := soundResult(fewestReadings), s.history()
	if err := conclude(new(harness.Results), r); err != nil {
		t.Fatalf("without the fault: %v", err)
	}
	for c, n := range seen.counts {
		r.share.counts[c] += n
	}
	if seen.readings != nil {
		r.share.readings = seen.readings
	}
	var out harness.Results
	err := conclude(&out, r)
	missed := slices.DeleteFunc(out.Targets, func(v harness.Verdict) bool { return v.Status != harness.Missed })
	if err == nil || !slices.EqualFunc(missed, targets, func(v harness.Verdict, want string) bool { return strings.HasPrefix(v.Target, want) }) {
		t.Errorf("want a failure with %q missed, got %v and %+v", targets, err, missed)
	}
}

func TestAPlantedLeakFailsTheSoak(t *testing.T) {
	s, ctx := startFaulty(t)
	get := func(path string) { s.do(ctx, request{method: "GET", path: path, header: http.Header{}}) }
	for range fewestReadings {
		get("/leak")
		s.stayedHigh = true // or the probe would wait for the leak to settle
		r, err := s.probe(ctx, func() { get("/collect") }, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		s.readings = append(s.readings, r)
	}
	wantFailure(t, s, "growth in live heap", "growth in resident memory", "growth in goroutines", "growth in descriptors")
}

func TestALostUploadFailsTheSoak(t *testing.T) {
	s, ctx := startFaulty(t)
	share := &shareClient{server: s, disk: &disk{}}
	share.uploadForm(ctx, share.ledger.begin([]byte("content")), pause{})
	if err := share.audit(ctx, false); err != nil {
		t.Fatal(err)
	}
	wantFailure(t, s, "every acknowledged upload")
}

func TestOnlyAnUnplannedKillFailsTheSoak(t *testing.T) {
	s, ctx := startFaulty(t)
	if err := errors.Join(s.kill(), s.start(ctx)); err != nil {
		t.Fatal(err)
	}
	wantCounts(t, "planned", s.tally, kills)

	if err := s.last.Kill(); err != nil {
		t.Fatal(err)
	}
	s.last.mourning.Wait()
	if ctx.Err() == nil {
		t.Error("the soak goes on")
	}
	wantFailure(t, s, "no unplanned kill")
}
