package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const idle = time.Minute

// pipes is a network in memory, on which tests run in made-up time.
type pipes struct {
	conns chan net.Conn
	done  chan struct{}
}

func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }
func (p pipes) Close() error   { close(p.done); return nil }

func (p pipes) Accept() (net.Conn, error) {
	select {
	case c := <-p.conns:
		return c, nil
	case <-p.done:
		return nil, net.ErrClosed
	}
}

func (p pipes) dial(request string) net.Conn {
	client, server := net.Pipe()
	p.conns <- server
	io.WriteString(client, request)
	return client
}

// start returns a stop that drains for an hour at most, and waits for Run.
func start(handler http.HandlerFunc) (network pipes, stop func()) {
	network = pipes{make(chan net.Conn), make(chan struct{})}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		Run(ctx, network, WatchBody(handler, idle), Options{Idle: idle, Drain: time.Hour, Logger: slog.New(slog.DiscardHandler)})
	})
	return network, func() { cancel(); running.Wait() }
}

func post(length int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: %d\r\n\r\n", length)
}

func trickle(c net.Conn, bytes int) string {
	for range bytes {
		time.Sleep(idle - time.Second)
		c.Write([]byte("x"))
	}
	answer, _ := io.ReadAll(c)
	return string(answer)
}

func countBody(w http.ResponseWriter, r *http.Request) {
	n, err := io.Copy(io.Discard, r.Body)
	fmt.Fprintf(w, "read %d, timeout %v", n, errors.Is(err, os.ErrDeadlineExceeded))
}

func want(t *testing.T, answer, text string) {
	t.Helper()
	if !strings.Contains(answer, text) {
		t.Errorf("the answer %q lacks %q", answer, text)
	}
}

func TestOnlyAStalledUploadIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, stop := start(countBody)
		defer stop()
		want(t, trickle(network.dial(post(500)), 500), "read 500, timeout false")
		want(t, trickle(network.dial(post(500)), 3), "read 3, timeout true")
	})
}

func TestTheHandlersOwnWaitsDoNotCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, stop := start(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(3 * idle)
			countBody(w, r)
			r.Body.Read(make([]byte, 1))
			time.Sleep(3 * idle)
			fmt.Fprint(w, ", context ", r.Context().Err())
		})
		defer stop()
		want(t, trickle(network.dial(post(2)), 2), "read 2, timeout false, context <nil>")
	})
}

func TestOnlyAStalledDownloadIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		written := make(chan error, 1)
		network, stop := start(func(w http.ResponseWriter, _ *http.Request) {
			_, err := w.Write(make([]byte, 1<<20))
			written <- err
		})
		defer stop()
		client := network.dial(post(0))
		for range 500 {
			time.Sleep(idle - time.Second)
			if _, err := client.Read(make([]byte, 10)); err != nil {
				t.Fatal(err)
			}
		}
		if err := <-written; !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the write ended with %v", err)
		}
	})
}

func TestDrain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, stop := start(countBody)
		short, long := network.dial(post(30)), network.dial(post(100))
		synctest.Wait()
		var clients sync.WaitGroup
		clients.Go(func() { want(t, trickle(short, 30), "read 30") })
		clients.Go(func() {
			if answer := trickle(long, 100); answer != "" {
				t.Errorf("a request outlasted the drain: %q", answer)
			}
		})
		stop()
		clients.Wait()
	})
}

func TestHeaderLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network, stop := start(countBody)
		defer stop()
		if answer := trickle(network.dial("GET / HTTP/1.1\r\nHost: "), 5); strings.Contains(answer, "200") {
			t.Errorf("headers that never end got %q", answer)
		}
		large := network.dial("GET / HTTP/1.1\r\nHost: x\r\nLarge: ")
		go large.Write([]byte(strings.Repeat("x", 2*maxHeaderBytes)))
		want(t, trickle(large, 0), "431")
	})
}

func TestConnectionsPastTheLimitWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := pipes{make(chan net.Conn, 2), make(chan struct{})}
		a, b := net.Pipe()
		network.conns <- a
		network.conns <- b
		l := newListener(network, idle, 1)
		first, _ := l.Accept()
		go l.Accept()
		synctest.Wait()
		before := len(network.conns)
		first.Close()
		synctest.Wait()
		if before != 1 || len(network.conns) != 0 {
			t.Errorf("%d waited at the limit, and %d after a close", before, len(network.conns))
		}
	})
}

func TestConnectionsAreTakenSlowlyWhileMemoryIsCritical(t *testing.T) {
	for short, want := range map[bool]time.Duration{false: 0, true: 10 * shortPause} {
		synctest.Test(t, func(t *testing.T) {
			network := pipes{make(chan net.Conn, 10), make(chan struct{})}
			l, began := newListener(network, idle, 10), time.Now()
			l.short = func() bool { return short }
			for range 10 {
				_, server := net.Pipe()
				network.conns <- server
				if _, err := l.Accept(); err != nil {
					t.Fatal(err)
				}
			}
			if took := time.Since(began); took != want {
				t.Errorf("short %v: took %v, want %v", short, took, want)
			}
		})
	}
}
