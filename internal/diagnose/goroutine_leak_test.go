package diagnose

import (
	"testing"
)

func TestGoroutineLeak(t *testing.T) {
	profileCheck(t, GoroutineLeak, []profileCase{
		{"old senders", profileCrowd(300, "chan send, 40 minutes", "main.ask"), "high main.ask"},
		{"growth", profileCrowd(100, "select", "main.watch") + profileCrowd(400, "select", "main.watch"), "high main.watch"},
		{"a pool", profileCrowd(512, "chan receive, 40 minutes", "main.run"), ""},
		{"idle connections", profileCrowd(3000, "IO wait, 9 minutes", "bufio.(*Reader).Peek", "net/http.(*conn).serve"), ""},
		{"a busy lock", profileCrowd(300, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), ""},
	})
}
