package throttle

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"
)

func wrong() bool { return false }
func right() bool { return true }

func Example() {
	logins := New(func() time.Time { return time.Unix(0, 0) })
	for range Burst {
		logins.Try(context.Background(), "192.0.2.1", wrong)
	}
	fmt.Println(logins.Try(context.Background(), "192.0.2.1", right))
	fmt.Println(logins.Try(context.Background(), "192.0.2.2", right))
	// Output:
	// false 10s
	// true 0s
}

func TestGuessesSentTogetherAllCount(t *testing.T) {
	th := New(func() time.Time { return time.Unix(0, 0) })
	for range 3 * Burst {
		th.Try(t.Context(), "client", right)
	}
	checked := 0
	var guesses sync.WaitGroup
	for range 100 {
		guesses.Go(func() { th.Try(t.Context(), "client", func() bool { checked++; return false }) })
	}
	guesses.Wait()
	if checked != Burst {
		t.Errorf("%d guesses were checked, want %d", checked, Burst)
	}
}

func TestManyAddressesAreBounded(t *testing.T) {
	now := time.Unix(0, 0)
	th := New(func() time.Time { return now })
	checked := 0
	for i := range 2 * maxClients {
		th.Try(t.Context(), strconv.Itoa(i), func() bool { checked++; return false })
	}
	if len(th.clients) != maxClients || checked != maxClients+Burst {
		t.Errorf("%d clients are kept, and %d guesses were checked", len(th.clients), checked)
	}
	now = now.Add(Every)
	if ok, _ := th.Try(t.Context(), "new", right); !ok || len(th.clients) != 0 {
		t.Errorf("later: right is %v, and %d clients are kept", ok, len(th.clients))
	}
}
