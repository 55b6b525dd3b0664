package bufpool_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/headroom/headroom/bufpool"
)

func debugPool(t *testing.T) (*bufpool.Pool, chan error) {
	reports := make(chan error, 10)
	var pool *bufpool.Pool
	pool = bufpool.New(bufpool.Options{Budget: mib, Debug: func(err error) {
		pool.Stats() // no lock is held
		reports <- err
	}})
	t.Cleanup(func() {
		if pool.Close(); len(reports) > 0 {
			t.Error("one report too many:", <-reports)
		}
	})
	return pool, reports
}

// lineAbove returns the place of the queue before its call.
func lineAbove() string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line-1)
}

func checkReport(t *testing.T, reports chan error, want ...string) {
	t.Helper()
	if len(reports) == 0 {
		t.Fatal("nothing was reported")
	}
	report := (<-reports).Error()
	for _, part := range want {
		if !strings.Contains(report, part) {
			t.Errorf("%q is not in %q", part, report)
		}
	}
}

func TestDebugIsSilentAboutProperUse(t *testing.T) {
	pool, _ := debugPool(t)
	for _, n := range []int{0, 1, 100, mib, mib, 5000} {
		buf := mustGet(t, pool, n)
		clear(buf.Bytes())
		buf.Release()
		runtime.GC()
	}
}

func TestDebugFindsASecondRelease(t *testing.T) {
	pool, reports := debugPool(t)
	buf, _ := pool.Get(t.Context(), mib)
	got := lineAbove()
	buf.Release()
	first := lineAbove()
	defer mustGet(t, pool, mib).Release()
	buf.Release()
	checkReport(t, reports, "again at "+lineAbove(), "from "+got, "released at "+first)
}

func TestDebugFindsAWriteAfterRelease(t *testing.T) {
	pool, reports := debugPool(t)
	buf := mustGet(t, pool, 100)
	mem := buf.Bytes()
	buf.Release()
	released := lineAbove()
	next := mustGet(t, pool, 100)
	mem[42] = 0
	next.Release()
	pool.Close()
	checkReport(t, reports, "offset 42", released)
}

func TestDebugFindsALostBuffer(t *testing.T) {
	pool, reports := debugPool(t)
	pool.GetAll(t.Context(), 100)
	got := lineAbove()
	for len(reports) == 0 {
		runtime.GC()
	}
	checkReport(t, reports, "never released", got)

	kept := mustGet(t, pool, 200)
	pool.Close()
	checkReport(t, reports, "200 bytes", "before Close")
	kept.Release()
}
