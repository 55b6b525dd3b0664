package gobuild

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/headroom/headroom/cmd/internal/observe/probe"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// A toolQueue lets tools start, in the order in which they ask, as there is room.
type toolQueue struct {
	address  string
	listener *net.UnixListener
	limit    int64
	base     memoryState

	head    sync.Mutex // held by the first in line; a Mutex serves long waiters in order
	tree    *probe.Process
	running map[int]int64 // grants, by PID
}

func newToolQueue(limit int64, base memoryState) (*toolQueue, error) {
	if !kernel.System.ShowsSelf() {
		return nil, errors.New("/proc does not show this process")
	}
	// An abstract socket needs no folder that can be written, and leaves nothing behind.
	q := &toolQueue{address: "@headroom-" + rand.Text(), limit: limit, base: base, running: map[int]int64{}}
	var err error
	q.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: q.address, Net: "unix"})
	return q, err
}

// serve answers the tools among the descendants of pid, until close.
func (q *toolQueue) serve(pid int) {
	var err error
	if q.tree, err = probe.OpenProcess(pid); err != nil {
		q.close()
		return
	}
	q.tree.Limit = q.limit
	for {
		conn, err := q.listener.AcceptUnix()
		if err != nil {
			q.close() // so that no tool waits for us
			return
		}
		go q.answer(conn)
	}
}

func (q *toolQueue) close() { q.listener.Close() }

func (q *toolQueue) answer(conn *net.UnixConn) {
	defer conn.Close()
	pid, ours := peer(conn)
	var need int64
	if !ours {
		return
	}
	if _, err := fmt.Fscanln(io.LimitReader(conn, 32), &need); err != nil || need <= 0 || need > 1<<50 {
		return
	}
	q.head.Lock()
	defer q.head.Unlock()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		now, ok := q.measure()
		if !ok {
			return
		}
		if grant := now.grant(need, time.Since(began)); grant > 0 {
			q.running[pid] = grant
			fmt.Fprintln(conn, grant)
			return
		}
	}
}

// peer returns the PID at the other end, and whether it is this user's: anyone can reach an abstract socket.
func peer(conn *net.UnixConn) (pid int, ours bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, false
	}
	_ = raw.Control(func(fd uintptr) {
		if who, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid, ours = int(who.Pid), int(who.Uid) == os.Geteuid()
		}
	})
	return pid, ours
}

// measure fails once the command has ended.
func (q *toolQueue) measure() (memoryState, bool) {
	now := q.base
	// The tools go first: what one gains meanwhile then counts twice, and not never.
	for pid, grant := range q.running {
		held, err := kernel.System.Proc(pid).Status()
		if err != nil {
			delete(q.running, pid)
			continue
		}
		now.tools++
		now.reserved += max(grant-held.Anonymous, 0)
	}
	reading, err := q.tree.Read()
	now.use = reading.Sample.Use()
	now.testing = slices.ContainsFunc(reading.Processes, func(p recording.Process) bool { return testDir(int(p.PID), p.Name) != "" })
	return now, err == nil
}

// ask waits for room, and returns the GOMEMLIMIT that was granted, or 0 if nobody answers.
func ask(address string, need int64) (grant int64) {
	conn, err := net.Dial("unix", address)
	if err != nil {
		return 0
	}
	defer conn.Close()
	fmt.Fprintln(conn, need)
	_, _ = fmt.Fscanln(conn, &grant) // 0 if the wrapper has gone
	return grant
}
