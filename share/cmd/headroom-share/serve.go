package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/share/internal/store"
	"github.com/headroom/headroom/share/internal/web"
	"github.com/headroom/headroom/share/internal/web/serve"
)

// gcPercent keeps the footprint the same in a large container as in a small one. Transfers allocate next to nothing,
// so spare memory would buy no speed.
const gcPercent = 50

const defaultDB = "data/store.db"

type serveFlags struct {
	db, listen  string
	basePath    string
	vacuum      bool
	idle, drain time.Duration
	maxWALMiB   uint16
}

func (f serveFlags) check() error {
	switch {
	case f.db == "":
		return usageErrorf("--db is empty: name the database file")
	case f.idle < time.Second:
		return usageErrorf("--idle is %v: give at least 1s", f.idle)
	case f.drain < 0:
		return usageErrorf("--drain is %v: give 0s or more", f.drain)
	}
	return nil
}

func newServeCommand(name string) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   name,
		Short: "Run the server (the default)",
		Long: `Share files from one SQLite database, in little memory.

Variables:
  PS_SHARED_SECRET          the owner's secret, which is required; also a bearer token
  PS_SHARED_SECRET_FILE     a file that holds it, which wins
  HEADROOM_SHARE_TOKEN      another bearer token, for scripts; or HEADROOM_SHARE_TOKEN_FILE
  PS_BEHIND_PROXY           if true, believe X-Forwarded-For and write links with https
  HEADROOM_SHARE_BASE_PATH  the default of --base-path
  PORT                      the port on every interface, unless --listen is given (default 4001)`,
		Example: "  PS_SHARED_SECRET='a long phrase' headroom-share serve --db data/store.db --listen 127.0.0.1:4001",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runServer(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.db, "db", defaultDB, "the database `FILE`, made if it is missing")
	cmd.Flags().StringVar(&flags.listen, "listen", "", "the `ADDRESS` to serve on (default :$PORT)")
	cmd.Flags().StringVar(&flags.basePath, "base-path", "", "the `PATH` under which a proxy shows the server, such as /share")
	cmd.Flags().DurationVar(&flags.idle, "idle", web.DefaultIdle, "cut off a transfer that moves no byte for this long")
	cmd.Flags().DurationVar(&flags.drain, "drain", 25*time.Second, "how long transfers may go on after SIGTERM")
	cmd.Flags().Uint16Var(&flags.maxWALMiB, "max-wal-mib", store.DefaultMaxWAL>>20, "uploads wait while the write-ahead log holds this many `MiB`")
	cmd.Flags().BoolVar(&flags.vacuum, "vacuum", false, "PicoShare's flag, which changes nothing: free space always goes back to the disk")
	return cmd
}

func runServer(ctx context.Context, flags serveFlags) (err error) {
	config, err := configFromEnvironment()
	if err != nil {
		return err
	}
	address, err := listenAddress(flags.listen)
	if err != nil {
		return err
	}
	if err := flags.check(); err != nil {
		return err
	}
	if config.BasePath, err = basePath(flags.basePath); err != nil {
		return err
	}
	config.Idle = flags.idle
	ctx, hurry := onSignals(ctx)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	st, err := store.Open(context.WithoutCancel(ctx), flags.db, store.Options{Serving: true, MaxWAL: int64(flags.maxWALMiB) << 20})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.Close()) }()
	server, err := web.New(context.WithoutCancel(ctx), st, config)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen or PORT", err)
	}

	// Uploads that are draining still need the store's upkeep.
	upkeep, stopUpkeep := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { st.Maintain(upkeep) })
	defer running.Wait()
	defer stopUpkeep()

	slog.Info("listening", "url", "http://"+listener.Addr().String()+config.BasePath, "db", flags.db)
	return serve.Run(ctx, listener, server, serve.Options{Idle: flags.idle, Drain: flags.drain, Hurry: hurry, Logger: slog.Default()})
}

// onSignals ends the context at the first SIGTERM or interrupt, and closes the channel at the second.
func onSignals(parent context.Context) (context.Context, <-chan struct{}) {
	ctx, cancel := context.WithCancel(parent)
	signals, again := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		signal.Stop(signals)
		close(again)
	}()
	return ctx, again
}
