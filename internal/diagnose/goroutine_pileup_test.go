package diagnose

import (
	"testing"
)

func TestGoroutinePileup(t *testing.T) {
	held := profileHeader + profileSite(40, 400, 400, "main.job")
	profileCheck(t, GoroutinePileup, []profileCase{
		{"a busy lock", profileCrowd(300, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), "high main.add"},
		{"no bound", profileCrowd(40, "runnable", "main.job") + held, "high main.job"},
		{"a few at a lock", profileCrowd(6, "sync.Mutex.Lock", "sync.(*Mutex).Lock", "main.add"), ""},
		{"others hold the memory", profileCrowd(40, "runnable", "main.other") + held, ""},
	})
}
