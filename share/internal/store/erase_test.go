package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
)

// holds drops this process's locks on a database, which harms no test that has no other process.
func holds(t *testing.T, path, text string) bool {
	content, err := os.ReadFile(path)
	check(t, err)
	return bytes.Contains(content, []byte(text))
}

func TestThePurgeLeavesNoTraceOfAFile(t *testing.T) {
	t.Parallel()
	path, ctx, random := tempPath(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	s := open(t, path, Options{})
	live := map[string]string{}
	for round := range 80 {
		mark := fmt.Sprintf("<secret %d>", round)
		content := strings.Repeat(mark, 1+random.IntN([]int{3, 300, 3000, 20_000}[round%4]))
		e := Entry{Name: mark, Note: mark}
		if random.IntN(2) == 0 {
			e = put(t, s, e, []byte(content))
		} else {
			u, err := s.CreateUpload(ctx, Upload{Entry: e, Size: int64(len(content)), Metadata: map[string]string{"filename": mark}})
			check(t, err)
			_, err = s.AppendUpload(ctx, u.ID, 0, strings.NewReader(content))
			check(t, err)
			e = u.Entry
		}
		live[mark] = e.ID
		mark = fmt.Sprintf("<secret %d>", random.IntN(round+1))
		if id, ok := live[mark]; ok {
			delete(live, mark)
			check(t, s.DeleteEntry(ctx, id))
			check(t, s.Purge(ctx))
			if inDatabase, inLog := holds(t, path, mark), holds(t, path+"-wal", mark); inDatabase || inLog {
				t.Errorf("%s is still in the database: %v; in the log: %v", mark, inDatabase, inLog)
			}
		}
	}
	wantIntact(t, s)
}
