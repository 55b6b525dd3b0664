//go:build unix

package supervise

import (
	"syscall"
	"testing"
	"time"
)

func TestShouldForward(t *testing.T) {
	job := place{self: 10, child: 11, sameGroup: true}
	childLeft := place{self: 10, child: 11}
	leader := place{self: 10, child: 11, sameGroup: true, leadSession: true}
	container := place{self: 1, child: 7, sameGroup: true, leadSession: true}
	kernel := sender{kernel: true}

	for name, c := range map[string]struct {
		sig  syscall.Signal
		from sender
		at   place
		want bool
	}{
		"Ctrl-C":                            {syscall.SIGINT, kernel, job, false},
		"Ctrl-C, child in another group":    {syscall.SIGINT, kernel, childLeft, true},
		"kill -INT":                         {syscall.SIGINT, sender{pid: 5}, job, true},
		"docker stop":                       {syscall.SIGTERM, sender{}, container, true},
		"hangup, told to the leader":        {syscall.SIGHUP, kernel, leader, true},
		"hangup, told to the group":         {syscall.SIGHUP, kernel, job, false},
		"alarm set before our exec":         {syscall.SIGALRM, kernel, job, true},
		"our own broken pipe":               {syscall.SIGPIPE, sender{pid: 10}, job, false},
		"our own CPU limit":                 {syscall.SIGXCPU, kernel, job, false},
		"the child signals its group":       {syscall.SIGTERM, sender{pid: 11}, job, false},
		"the child stops its own container": {syscall.SIGTERM, sender{pid: 7}, container, true},
	} {
		if got := shouldForward(c.sig, c.from, c.at); got != c.want {
			t.Errorf("%s: forwarded is %v", name, got)
		}
	}
}

func TestTheWrapperDoesNotStopDuringAPause(t *testing.T) {
	child := newChild(Command{Args: []string{"sleep", "60"}}, false)
	if err := child.start(); err != nil {
		t.Skip(err)
	}
	defer func() {
		for child.signal(syscall.SIGKILL); !child.ended; child.reap() {
			<-child.changed
		}
		child.finish()
	}()
	child.stoppedBy = syscall.SIGWINCH // which does not stop the test
	r := &relay{stopRequested: time.Now()}
	release := HoldWaits()
	r.followStop(child)
	if release(); r.followedStop {
		t.Error("it stopped while it held the child")
	}
	if r.followStop(child); !r.followedStop {
		t.Error("it did not stop afterwards")
	}
}
