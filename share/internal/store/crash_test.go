package store

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"
)

const crashVariable = "STORE_TEST_WRITE_UNTIL_KILLED"

func TestMain(m *testing.M) {
	if path := os.Getenv(crashVariable); path != "" {
		writeUntilKilled(path)
	}
	os.Exit(m.Run())
}

// writeUntilKilled prints each promise once the store has made it. A file's name is its size.
func writeUntilKilled(path string) {
	ctx := context.Background()
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	s, err := Open(ctx, path, Options{MaxWAL: smallWAL})
	must(err)
	go s.Maintain(ctx)
	data := noiseBytes(1, 600_000)
	var all sync.WaitGroup
	for worker := range 3 {
		all.Go(func() {
			for {
				size := 2 + rand.IntN(len(data)-2)
				e := Entry{Name: strconv.Itoa(size)}
				if worker == 0 {
					u, err := s.CreateUpload(ctx, Upload{Size: int64(size), Entry: e})
					must(err)
					n, err := s.AppendUpload(ctx, u.ID, 0, bytes.NewReader(data[:size/2]))
					must(err)
					fmt.Println("piece", u.ID, n)
					continue
				}
				e, err := s.Put(ctx, e, bytes.NewReader(data[:size]))
				must(err)
				if worker == 1 {
					fmt.Println("file", e.ID, size)
				} else {
					must(s.DeleteEntry(ctx, e.ID))
				}
			}
		})
	}
	all.Wait()
}

// The benchmark does this a hundred times, to the real server.
func TestKillsLoseNothingAcknowledged(t *testing.T) {
	t.Parallel()
	path, ctx, data := tempPath(t), t.Context(), noiseBytes(1, 600_000)
	self, err := os.Executable()
	check(t, err)
	for range 6 {
		child := exec.CommandContext(ctx, self)
		child.Env, child.Stderr = append(os.Environ(), crashVariable+"="+path), os.Stderr
		out, err := child.StdoutPipe()
		check(t, err)
		check(t, child.Start())
		var promises []string
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if promises = append(promises, lines.Text()); len(promises) == 3 {
				time.AfterFunc(rand.N(30*time.Millisecond), func() { _ = child.Process.Kill() })
			}
		}
		if err := child.Wait(); len(promises) < 3 || child.ProcessState.ExitCode() == 2 {
			t.Fatalf("the writer failed by itself: %v", err)
		}

		s, err := Open(ctx, path, Options{})
		check(t, err)
		for _, promise := range promises {
			var what, id string
			var size int64
			_, err := fmt.Sscan(promise, &what, &id, &size)
			check(t, err)
			if what == "piece" {
				u, err := s.Upload(ctx, id)
				check(t, err)
				_, err = s.AppendUpload(ctx, id, size, bytes.NewReader(data[size:u.Size]))
				check(t, err)
				id = u.Entry.ID
			}
			_, err = s.Entry(ctx, id)
			check(t, err)
		}
		wantOnlyWholeFiles(t, s)
		check(t, s.Close())
	}
}

// wantOnlyWholeFiles checks a database in which each file is noise 1, with its size for a name. It returns their count.
func wantOnlyWholeFiles(t *testing.T, s *Store) int {
	t.Helper()
	wantIntact(t, s)
	entries, _, err := s.Entries(t.Context(), Page{Limit: 1 << 20})
	check(t, err)
	for _, e := range entries {
		size, err := strconv.ParseInt(e.Name, 10, 64)
		check(t, err)
		wantContent(t, s, e.ID, noise(1, size))
	}
	return len(entries)
}
