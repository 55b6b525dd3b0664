package work

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// Kills counts what a run of kills went through.
type Kills struct {
	Survived     int // kills after which every check passed
	Acknowledged int // uploads
	Cut          int // requests that a kill ended
}

// A ledger is what the server has promised.
type ledger struct {
	mu      sync.Mutex
	present map[string]bool // true: acknowledged; false: deletion acknowledged; absent: either is right
	counts  Kills
}

// Kill sends SIGKILL to the server at random moments, among uploads of up to plan.Size, deletions and the purge. After
// each, the integrity check must pass, every acknowledged file must be there, and every file that is there must be whole.
func Kill(plan Plan, kills int, seed uint64) (Kills, error) {
	db := filepath.Join(plan.Dir, "store.db")
	random := rand.New(rand.NewPCG(seed, 0))
	l := &ledger{present: map[string]bool{}}
	var visible map[string]File
	for round := 0; ; round++ {
		s, err := startServer(plan, db)
		if err != nil {
			return l.counts, err
		}
		var old []File
		for _, f := range visible {
			if err := s.download(&f); err != nil {
				s.kill()
				return l.counts, err
			}
			old = append(old, f)
		}
		if l.counts.Survived = round; round == kills {
			return l.counts, s.stop()
		}
		if err := l.loadAndKill(s, plan, old, random); err != nil {
			return l.counts, err
		}
		if visible, err = inspect(db); err != nil {
			return l.counts, err
		}
		for id, want := range l.present {
			if _, got := visible[id]; got != want {
				return l.counts, fmt.Errorf("the file %s: present = %v, but the server had promised %v", id, got, want)
			}
		}
	}
}

func (l *ledger) loadAndKill(s *server, plan Plan, old []File, random *rand.Rand) error {
	var clients sync.WaitGroup
	var killing atomic.Bool
	var early error
	ended := func(err error) {
		l.update(func() {
			if l.counts.Cut++; !killing.Load() {
				early = err
			}
		})
	}
	for range plan.Files {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		clients.Go(func() {
			for {
				f := File{Seed: random.Int64N(period), Size: 1 + random.Int64N(plan.Size)>>random.IntN(8)}
				if err := s.upload(&f); err != nil {
					ended(err)
					return
				}
				l.update(func() { l.present[f.ID] = true; l.counts.Acknowledged++ })
			}
		})
	}
	clients.Go(func() {
		for i := range old[:max(len(old)-5, 0)] {
			f := &old[i]
			l.update(func() { delete(l.present, f.ID) })
			if err := s.delete(f); err != nil {
				ended(err)
				return
			}
			l.update(func() { l.present[f.ID] = false })
		}
	})
	time.Sleep(time.Duration(random.Int64N(int64(400 * time.Millisecond))))
	killing.Store(true)
	s.kill()
	clients.Wait()
	return early
}

func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}
