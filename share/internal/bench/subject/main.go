// Command subject is the part of the benchmark that runs beside the server, in a container, a machine or the host.
//
//	subject run PLAN                              carries out a plan in JSON, and prints the result in JSON
//	subject before|plain --db FILE --listen ADDR  is a peer
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/headroom/headroom/share/internal/bench/peer"
	"github.com/headroom/headroom/share/internal/bench/work"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "run":
		var plan work.Plan
		if err := json.Unmarshal([]byte(args[1]), &plan); err != nil {
			return err
		}
		result, err := work.Run(plan)
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(result)
	case len(args) == 5 && args[0] == "plain":
		return serve(args[4], peer.Plain(filepath.Dir(args[2])))
	case len(args) == 5 && args[0] == "before":
		handler, err := peer.Before(args[2])
		if err != nil {
			return err
		}
		return serve(args[4], handler)
	}
	return errors.New("usage: subject run PLAN | subject before|plain --db FILE --listen ADDR")
}

func serve(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { listener.Close() })
	fmt.Printf("http://%s\n", listener.Addr())
	if err := http.Serve(listener, handler); ctx.Err() == nil {
		return err
	}
	return nil
}
