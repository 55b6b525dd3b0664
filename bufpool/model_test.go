package bufpool_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bufpool"
)

// model is a pool as simple as can be: a counter and a line. The real one must do the same at every step.
type model struct {
	*testing.T
	random   *rand.Rand
	pool     *bufpool.Pool
	governor *bufpool.FakeGovernor

	budget, inUse int64
	line          []modelWaiter
	owners        []owner
	stale         []bufpool.Buffer
}

type modelWaiter struct {
	*call
	total int64
}

// An owner marks both ends of its buffer, and expects to find the marks again.
type owner struct {
	bufpool.Buffer
	mark byte
}

// randomSize favours a few sizes, so that the fast path has its turn.
func randomSize(random *rand.Rand) int {
	if random.IntN(2) == 0 {
		return []int{100, 64 * kib, 512 * kib}[random.IntN(3)]
	}
	return 1 + random.IntN(1<<(1+random.IntN(20)))
}

func TestThePoolDoesWhatTheModelDoes(t *testing.T) {
	bufpool.EachMemory(t, func(t *testing.T, newPool bufpool.Maker) {
		for seed := range uint64(20) {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					m := &model{T: t, random: rand.New(rand.NewPCG(seed, 0)), budget: 2 * mib}
					m.pool, m.governor = newPool(t, bufpool.Options{Budget: m.budget})
					for range 300 {
						m.step()
						m.check()
					}
					for len(m.owners) > 0 {
						m.release()
						m.check()
					}
				})
			})
		}
	})
}

func (m *model) step() {
	switch dice := m.random.IntN(100); {
	case dice < 30:
		m.ask(randomSize(m.random))
	case dice < 35:
		m.ask(randomSize(m.random), randomSize(m.random), randomSize(m.random))
	case dice < 42:
		m.try(randomSize(m.random))
	case dice < 80 && len(m.owners) > 0:
		m.release()
	case dice < 85 && len(m.stale) > 0:
		m.stale[m.random.IntN(len(m.stale))].Release()
	case dice < 91 && len(m.line) > 0:
		i := m.random.IntN(len(m.line))
		m.line[i].cancel()
		m.line[i].expect(m.T, context.Canceled)
		m.line = slices.Delete(m.line, i, i+1)
	case dice < 94:
		m.budget = max(int64(1+m.random.IntN(4))*mib, m.inUse)
		m.pool.SetBudget(m.budget)
	case dice < 96:
		m.governor.Publish(headroom.State{Pressure: headroom.Pressure(m.random.IntN(2))})
	default:
		time.Sleep(bufpool.SweepInterval)
	}
}

func (m *model) ask(sizes ...int) {
	w := modelWaiter{call: start(m.T, m.pool, sizes...)}
	for _, n := range sizes {
		w.total += rounded(n)
	}
	m.line = append(m.line, w)
}

func (m *model) try(n int) {
	buf, err := m.pool.TryGet(m.Context(), n)
	if fits := len(m.line) == 0 && m.inUse+rounded(n) <= m.budget; fits && err == nil {
		m.own(buf)
	} else if fits || !errors.Is(err, headroom.ErrNoRoom) {
		m.Fatalf("%d bytes: %v, with %+v", n, err, m.pool.Stats())
	}
}

func (m *model) own(buf bufpool.Buffer) {
	mem, mark := buf.Bytes(), byte(1+m.random.IntN(255))
	mem[0], mem[len(mem)-1] = mark, mark
	m.owners = append(m.owners, owner{buf, mark})
	m.inUse += rounded(len(mem))
}

func (m *model) release() {
	i := m.random.IntN(len(m.owners))
	buf := m.owners[i].Buffer
	m.inUse -= rounded(len(buf.Bytes()))
	m.owners, m.stale = slices.Delete(m.owners, i, i+1), append(m.stale, buf)
	buf.Release()
}

func (m *model) check() {
	m.line = slices.DeleteFunc(m.line, func(w modelWaiter) bool {
		return w.total > m.budget && w.expect(m.T, headroom.ErrTooLarge) != nil
	})
	for ; len(m.line) > 0 && m.inUse+m.line[0].total <= m.budget; m.line = m.line[1:] {
		for _, buf := range m.line[0].expect(m.T, nil).buffers {
			m.own(buf)
		}
	}
	for _, w := range m.line {
		w.expect(m.T, errWaiting)
	}
	s := m.pool.Stats()
	if s.InUse != m.inUse || s.Waiting != len(m.line) || s.InUse+s.Idle > m.budget {
		m.Fatalf("got %+v, want %d in use and %d waiting", s, m.inUse, len(m.line))
	}
	m.checkOwners()
}

func (m *model) checkOwners() {
	address := func(o owner) uintptr { return uintptr(unsafe.Pointer(&o.Bytes()[0])) }
	var end uintptr
	byAddress := func(a, b owner) int { return cmp.Compare(address(a), address(b)) }
	for _, o := range slices.SortedFunc(slices.Values(m.owners), byAddress) {
		mem := o.Bytes()
		if address(o) < end || mem[0] != o.mark || mem[len(mem)-1] != o.mark {
			m.Fatalf("a buffer of %d bytes overlaps another, or has lost its contents", len(mem))
		}
		end = address(o) + uintptr(cap(mem))
	}
}

// The model takes one step at a time. Here everything happens at once, and a lost wake-up shows as a deadlock.
func TestACrowdAllGetsThrough(t *testing.T) {
	for _, budget := range []int64{2 * mib, 0} {
		t.Run(fmt.Sprint("budget=", budget), func(t *testing.T) {
			inBubbles(t, func(t *testing.T, newPool bufpool.Maker) {
				pool, governor := newPool(t, bufpool.Options{Budget: budget})
				governor.SetLimit(4 * mib)
				var wg sync.WaitGroup
				var inUse atomic.Int64
				for id := range byte(12) {
					wg.Go(func() {
						random := rand.New(rand.NewPCG(uint64(id), 1))
						for range 200 {
							disturb(random, governor)
							if most := visit(t, random, pool, &inUse, id+1); budget > 0 && most > budget {
								t.Errorf("%d bytes were out at once", most)
							}
						}
					})
				}
				done := make(chan struct{})
				go func() { wg.Wait(); close(done) }()
				giveRoomUntil(t, done, governor)
				if _, tickets := governor.Figures(); tickets != 0 || pool.Stats().InUse != 0 {
					t.Errorf("%d tickets are left, and %+v", tickets, pool.Stats())
				}
			})
		})
	}
}

func giveRoomUntil(t *testing.T, done <-chan struct{}, governor *bufpool.FakeGovernor) {
	for range 100_000 {
		governor.SetRoom(mib)
		select {
		case <-done:
			return
		case <-time.After(bufpool.StallTime / 4):
		}
	}
	t.Fatal("somebody waits for ever")
}

func disturb(random *rand.Rand, governor *bufpool.FakeGovernor) {
	switch random.IntN(50) {
	case 0:
		governor.Publish(headroom.State{Pressure: headroom.Pressure(random.IntN(2))})
	case 1:
		governor.SetLimit(int64(2+random.IntN(6)) * mib)
	}
}

// visit gets, uses and releases one buffer, and returns how much was out with it.
func visit(t *testing.T, random *rand.Rand, pool *bufpool.Pool, inUse *atomic.Int64, mark byte) (out int64) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if random.IntN(5) == 0 {
		go cancel()
	}
	n := randomSize(random)
	buf, err := pool.Get(ctx, n)
	if err != nil {
		if ctx.Err() == nil {
			t.Error(err)
		}
		return 0
	}
	out = inUse.Add(rounded(n))
	marks := bytes.Repeat([]byte{mark}, min(n, 64))
	head, tail := buf.Bytes()[:len(marks)], buf.Bytes()[n-len(marks):]
	copy(head, marks)
	copy(tail, marks)
	if random.IntN(4) == 0 {
		time.Sleep(time.Duration(random.Int64N(int64(2 * bufpool.StallTime))))
	}
	if !bytes.Equal(head, marks) || !bytes.Equal(tail, marks) {
		t.Error("a buffer has two owners")
	}
	inUse.Add(-rounded(n))
	if random.IntN(5) == 0 {
		go buf.Release()
	}
	buf.Release()
	return out
}
