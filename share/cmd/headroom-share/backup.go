package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/headroom/headroom/share/internal/store"
)

func newBackupCommand() *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "backup [--db FILE] NEW.db",
		Short: "Copy the database, also while the server runs",
		Long: `Write a copy of the database to a new file. The server may go on serving.

The copy holds every file that was acknowledged before the backup began and is not deleted by its end.
To restore it, serve it with --db. Never copy a live database with cp: its latest files are in the log beside it.`,
		Example: "  headroom-share backup --db data/store.db /backup/share-monday.db",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			files, err := store.Backup(ctx, db, args[0])
			if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Backed up %s to %s\n", english.Plural(int(files), "file", ""), args[0])
			return nil
		},
	}
	cmd.Flags().StringVar(&db, "db", defaultDB, "the server's database `FILE`")
	return cmd
}
