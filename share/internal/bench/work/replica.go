package work

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/headroom/headroom/share/internal/sqlitefile"
)

func replicaURL(plan Plan) string { return "file://" + filepath.Join(plan.Dir, "replica") }

// startLitestream leaves every setting of Litestream's at its default.
func startLitestream(plan Plan, db string) (*process, error) {
	p, err := startProcess([]string{"TMPDIR=" + plan.Dir}, plan.Litestream, "replicate", db, replicaURL(plan))
	if err == nil {
		_, err = p.await(regexp.MustCompile("snapshot complete"))
	}
	return p, err
}

// checkReplica restores the replica, and downloads every file from a server on the copy.
func checkReplica(plan Plan, files []File) error {
	restored := filepath.Join(plan.Dir, "restored.db")
	if out, err := exec.Command(plan.Litestream, "restore", "-o", restored, replicaURL(plan)).CombinedOutput(); err != nil {
		return fmt.Errorf("restoring: %w\n%s", err, out)
	}
	if _, err := inspect(restored); err != nil {
		return err
	}
	s, err := startServer(plan, restored)
	if err != nil {
		return err
	}
	defer s.kill()
	_, err = atOnce(files, s.download)
	return err
}

// inspect runs SQLite's integrity check and lists the files, leaving the database and its log as they are.
func inspect(path string) (map[string]File, error) {
	ctx := context.Background()
	db, err := sqlitefile.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
		return nil, fmt.Errorf("the integrity check says %q (error: %v)", verdict, err)
	}
	rows, err := db.QueryContext(ctx, "SELECT id, name FROM entries")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	files := map[string]File{}
	for rows.Next() {
		var id, name string
		if err := rows.Scan(&id, &name); err != nil {
			return nil, err
		}
		if files[id], err = fileNamed(id, name); err != nil {
			return nil, err
		}
	}
	return files, rows.Err()
}
