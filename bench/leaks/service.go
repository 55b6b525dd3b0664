package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/headroom/headroom/bench/internal/cli"
	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

const (
	limit    = 128 << 20
	fillTime = 12 * time.Second // in which the load would fill it
	leaked   = 24 << 20         // before a running service is read
	longest  = 5 * time.Minute
	clients  = 8
)

// A service is a build of testdata/shop.
type service struct{ binary, scratch string }

func buildService(ctx context.Context, goCommand, linkerFlags, scratch string) (service, error) {
	dir, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", harness.Module+"/bench/leaks").Output()
	if err != nil {
		return service{}, fmt.Errorf("finding the service's source: %w; run this in the repository", err)
	}
	s := service{filepath.Join(scratch, "shop"), scratch}
	cmd := exec.CommandContext(ctx, goCommand, "build", "-buildvcs=false", "-ldflags="+linkerFlags, "-o", s.binary)
	cmd.Dir = filepath.Join(strings.TrimSpace(string(dir)), "testdata", "shop")
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOROOT=", "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return s, fmt.Errorf("building the service: %w\n%s", err, out)
	}
	return s, nil
}

// ask makes the service leak in a new container, and returns what headroom says of it.
func (s service) ask(ctx context.Context, l leak, mode, keep string) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "try again later", http.StatusServiceUnavailable)
	}))
	defer upstream.Close()
	headroom, buildErr := cli.Build()
	address, listenErr := freeAddress()
	folder, err := os.MkdirTemp(cmp.Or(keep, s.scratch), strings.ReplaceAll(l.name, "/", "-")+"-"+mode)
	if err = errors.Join(buildErr, listenErr, err); err != nil {
		return answer{}, err
	}
	spec := testenv.Spec{
		Command: []string{"/shop", address, upstream.URL}, Mounts: map[string]string{"/shop": s.binary, "/headroom": headroom},
		Limit: limit, Shared: folder, User: fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),
	}
	requests := leaked / l.keeps
	if mode == "killed" {
		spec.Command, requests = append([]string{"/headroom", "run", "--record", folder, "--"}, spec.Command...), 8*limit/l.keeps
	}
	container, err := testenv.Serve(spec, io.Discard)
	if err != nil {
		return answer{}, err
	}
	defer container.Close()
	l.load(ctx, address, requests, container.Done())

	var said struct{ Findings, Holders []answer }
	if mode == "killed" {
		select {
		case <-container.Done():
		case <-ctx.Done():
			return answer{}, ctx.Err()
		case <-time.After(10 * time.Second):
			return answer{}, errors.New("it was not killed")
		}
		_, err = cli.Run(ctx, &said, "doctor", "--json", folder)
	} else if pid, pidErr := container.PID(); pidErr != nil {
		err = pidErr
	} else {
		_, err = cli.Run(ctx, &said, "heap", "--json", strconv.Itoa(pid))
	}
	return append(append(said.Findings, said.Holders...), answer{})[0], err
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// load sends requests at a steady pace, each with an ID of its own, until so many are answered or the service has ended.
func (l leak) load(ctx context.Context, address string, requests int, ended <-chan struct{}) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	note, padding := strings.Repeat("x", l.body), ""
	if l.body == 0 {
		padding = strings.Repeat("y", 3500)
	}
	var group sync.WaitGroup
	for first := range clients {
		group.Go(func() {
			for n, due := first, time.Now(); n < requests; {
				select {
				case <-ctx.Done():
					return
				case <-ended:
					return
				case <-time.After(time.Until(due)):
				}
				id := fmt.Sprintf("%012d%s", n, padding)
				body := fmt.Sprintf(`{"ID":"%s","Country":"NZ","Note":"%s"}`, id, note)
				request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/"+l.name+"/"+id, strings.NewReader(body))
				response, err := client.Do(request)
				if err != nil { // it is starting, or has been killed
					due = time.Now().Add(50 * time.Millisecond)
					continue
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
				n, due = n+clients, due.Add(clients*fillTime*time.Duration(l.keeps)/limit)
			}
		})
	}
	group.Wait()
}
