package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/share/internal/importer"
	"github.com/headroom/headroom/share/internal/store"
)

func newImportCommand() *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "import --db FILE OLD.db",
		Short: "Copy a PicoShare database, keeping every link",
		Long: `Copy the files, guest links, history and settings of a PicoShare database, keeping every ID.

OLD.db is only read. Each file is read back and checked before it appears. After an interruption,
run the same command again. A file with a passphrase becomes the owner's alone until it is edited.`,
		Example: "  headroom-share import --db data/share.db data/store.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if db == "" {
				return usageErrorf("name the new database with --db FILE")
			}
			if sameFile(db, args[0]) {
				return usageErrorf("--db names the database to import from: give it a new file")
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return runImport(ctx, args[0], db, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&db, "db", "", "the `FILE` to import into; it is created if need be")
	return cmd
}

func runImport(ctx context.Context, from, to string, stdout, stderr io.Writer) error {
	src, err := importer.Open(ctx, from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := store.Open(ctx, to, store.Options{})
	if err != nil {
		return err
	}
	shown := time.Now()
	report, err := src.CopyTo(ctx, dst, importer.Options{Progress: func(done, total int) {
		if time.Since(shown) > 2*time.Second {
			fmt.Fprintf(stderr, "%d of %d files\n", done, total)
			shown = time.Now()
		}
	}})
	err = errors.Join(err, dst.Close())
	fmt.Fprint(stdout, report)
	switch {
	case err != nil:
		return fmt.Errorf("%w\nWhat was copied is kept: run the same command again to go on", err)
	case len(report.Failed) > 0:
		return fmt.Errorf("%d of the files could not be copied, and all the others were: keep %s", len(report.Failed), from)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
