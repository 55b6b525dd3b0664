//go:build linux

package main

import (
	"context"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/httpmem"
	"github.com/headroom/headroom/internal/testenv/pages"
)

const jobSize = 8 * mib

// hold keeps a job's memory for long enough that jobs overlap on a slow machine too.
func hold() {
	memory := pages.Touch(make([]byte, jobSize))
	time.Sleep(500 * time.Millisecond)
	runtime.KeepAlive(memory)
}

// burst starts jobs of n MiB in all at once. Each allocates only a while after its reservation.
func burst(n int) {
	var jobs sync.WaitGroup
	repeat(n*mib/jobSize, func(int) {
		jobs.Go(func() {
			release, err := headroom.Reserve(context.Background(), jobSize)
			check(err)
			defer release()
			time.Sleep(100 * time.Millisecond)
			hold()
		})
	})
	jobs.Wait()
}

// claim reserves n MiB, makes garbage meanwhile, and then takes them outside Go at full speed.
func claim(n int) {
	release, err := headroom.Reserve(context.Background(), int64(n)*mib)
	check(err)
	defer release()
	churn(500)
	repeat(n, func(int) { pages.Touch(pages.MustMap(mib)) })
}

func status(h http.Handler) int {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	return response.Code
}

// overload sends n requests of no declared cost, ten times as fast as they fit, and then one that must be served.
func overload(n int) {
	server := httpmem.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hold() }))
	var clients sync.WaitGroup
	repeat(n, func(int) {
		clients.Go(func() { status(server) })
		time.Sleep(2 * time.Millisecond)
	})
	clients.Wait()
	for status(server) != http.StatusOK {
	}
}

// post sends a body of n MiB to a handler that streams it, which must succeed, and to one that gathers it.
func post(n int) {
	send := func(handle func(io.Reader) error) (err error) {
		r := httptest.NewRequest(http.MethodPost, "/", io.LimitReader(rand.NewChaCha8([32]byte{}), int64(n)*mib))
		r.ContentLength, err = int64(n)*mib, errors.New("it was not let in")
		server := httpmem.Admit(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { err = handle(r.Body) }))
		server.ServeHTTP(httptest.NewRecorder(), r)
		return err
	}
	check(send(func(body io.Reader) error { _, err := io.Copy(io.Discard, body); return err }))
	log.Print("gathering: ", send(func(body io.Reader) error { _, err := io.ReadAll(body); return err }))
}

// leakyServer leaks n MiB a request until the liveness probe fails.
func leakyServer(n int) {
	server := httpmem.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		kept = append(kept, pages.Touch(make([]byte, n*mib)))
	}), httpmem.Cost(func(*http.Request) int64 { return int64(n) * mib }))
	for status(httpmem.Liveness()) == http.StatusOK {
		status(server)
		time.Sleep(5 * time.Millisecond)
	}
	log.Print("the liveness probe fails")
}
