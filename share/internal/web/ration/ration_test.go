package ration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

const size = 1 << 30

// A request asks for length bytes from start, of which sent go out.
type request struct{ start, length, sent int64 }

func whole(start, length int64) request { return request{start, length, length} }

type fixture struct {
	Book
	now            time.Time
	counted, limit int
}

func (f *fixture) fetch(client string, r request) (served bool) {
	response, err := f.Begin(Key{"file", client}, f.now, size, r.start, r.length, func() (bool, error) {
		if f.counted == f.limit {
			return false, errors.New("spent")
		}
		f.counted++
		return true, nil
	})
	if err != nil {
		return false
	}
	response.Sending(int(r.sent))
	response.End(false)
	return true
}

func Example() {
	var book Book
	for _, start := range []int64{0, 500, 0} {
		fmt.Println("from", start)
		response, _ := book.Begin(Key{"file", "192.0.2.1"}, time.Now(), 1000, start, 500, func() (bool, error) {
			fmt.Println("counted")
			return true, nil
		})
		response.Sending(500)
		response.End(false)
	}
	// Output:
	// from 0
	// counted
	// from 500
	// from 0
	// counted
}

func TestWhatCounts(t *testing.T) {
	for name, c := range map[string]struct {
		requests []request
		want     int
	}{
		"twice":                        {[]request{whole(0, size), whole(0, size)}, 2},
		"a probe first":                {[]request{whole(0, 2), whole(0, size)}, 1},
		"halves, the last first":       {[]request{whole(size/2, size/2), whole(0, size/2)}, 1},
		"a byte after the whole":       {[]request{whole(0, size), whole(0, 1)}, 2},
		"all but a byte, twice":        {[]request{whole(1, size-1), whole(1, size-1)}, 2},
		"resumed before what was sent": {[]request{{0, size, size / 2}, whole(size/2-4<<20, size/2+4<<20)}, 1},
		"started again at once":        {[]request{{0, size, 1 << 20}, whole(0, size)}, 1},
		"started again near the end":   {[]request{{0, size, size - 1}, whole(0, size)}, 2},
		"resumed though all was sent":  {[]request{whole(0, size), whole(1, size-1), whole(2, size-2), whole(3, size-3)}, 1},
		"and once too often":           {[]request{whole(0, size), whole(1, size-1), whole(2, size-2), whole(3, size-3), whole(4, size-4)}, 2},
		"halves, each resumed":         {[]request{whole(0, size/2), whole(size/2, size/2), whole(9, size/2-9), whole(size/2+9, size/2-9)}, 1},
	} {
		f := fixture{Book: Book{KeepFinished: true}, limit: -1}
		for _, r := range c.requests {
			f.fetch("client", r)
		}
		if f.counted != c.want {
			t.Errorf("%s: counted %d, want %d", name, f.counted, c.want)
		}
	}
}

func TestNoRequestsGetMuchMoreThanWasCounted(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := fixture{Book: Book{KeepFinished: true}, limit: 1}
		var total int64
		for i := range 500 {
			r := request{length: 1 + random.Int64N(size>>(seed%8))}
			r.start = random.Int64N(size - r.length + 1)
			if seed%3 == 0 { // resumptions that creep forward
				r.start = int64(i)
				r.length = size - r.start
			}
			r.sent = min(r.length, random.Int64N(2*r.length))
			if f.fetch("client", r) {
				total += r.sent
			}
		}
		if total > (1+maxForgiven)*size+size/overlapShare {
			t.Fatalf("seed %d: one download gave %d bytes of a file of %d", seed, total, size)
		}
	}
}

func TestUnfinishedDownloadsAreForgotten(t *testing.T) {
	f := fixture{limit: -1}
	for i := range maxDownloads + 1 {
		f.now = f.now.Add(time.Second)
		f.fetch(strconv.Itoa(i), whole(0, 1))
	}
	if len(f.downloads) != maxDownloads || f.MayContinue(Key{"file", "0"}, f.now, false) || !f.MayContinue(Key{"file", "1"}, f.now, false) {
		t.Errorf("%d are kept, or not the newest", len(f.downloads))
	}
	f.limit, f.now = f.counted, f.now.Add(Lifetime)
	if f.fetch("1", whole(1, 1)) {
		t.Error("a download was continued after its lifetime")
	}
}

func TestResumingReplacesTheDeadResponse(t *testing.T) {
	var f fixture
	dead, _ := f.Begin(Key{"file", "client"}, f.now, size, 0, size, func() (bool, error) { return true, nil })
	dead.Sending(1000)
	if f.fetch("client", whole(0, size)) || f.fetch("client", whole(1001, size-1001)) {
		t.Error("a request that resumes nothing was served")
	}
	if !f.fetch("client", whole(1000, size-1000)) || dead.Sending(1) {
		t.Error("the new response did not take the old one's place")
	}
}
