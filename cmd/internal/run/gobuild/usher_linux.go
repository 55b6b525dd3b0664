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

// An usher lets tools start, in the order in which they ask, as there is room.
type usher struct {
	address  string
	listener *net.UnixListener
	limit    int64
	base     standing

	turn    sync.Mutex // held by the first in line; a Mutex serves long waiters in order
	tree    *probe.Process
	running map[int]int64 // grants, by PID
}

func newUsher(limit int64, base standing) (*usher, error) {
	if !kernel.System.ShowsSelf() {
		return nil, errors.New("/proc does not show this process")
	}
	// An abstract socket needs no folder that can be written, and leaves nothing behind.
	u := &usher{address: "@headroom-" + rand.Text(), limit: limit, base: base, running: map[int]int64{}}
	var err error
	u.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: u.address, Net: "unix"})
	return u, err
}

// serve answers the tools among the descendants of pid, until close.
func (u *usher) serve(pid int) {
	var err error
	if u.tree, err = probe.OpenProcess(pid); err != nil {
		u.close()
		return
	}
	u.tree.Limit = u.limit
	for {
		conn, err := u.listener.AcceptUnix()
		if err != nil {
			u.close() // so that no tool waits for us
			return
		}
		go u.answer(conn)
	}
}

func (u *usher) close() { u.listener.Close() }

func (u *usher) answer(conn *net.UnixConn) {
	defer conn.Close()
	pid, ours := peer(conn)
	var need int64
	if !ours {
		return
	}
	if _, err := fmt.Fscanln(io.LimitReader(conn, 32), &need); err != nil || need <= 0 || need > 1<<50 {
		return
	}
	u.turn.Lock()
	defer u.turn.Unlock()
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		now, ok := u.measure()
		if !ok {
			return
		}
		if grant := now.grant(need, time.Since(began)); grant > 0 {
			u.running[pid] = grant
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
func (u *usher) measure() (standing, bool) {
	now := u.base
	// The tools go first: what one gains meanwhile then counts twice, and not never.
	for pid, grant := range u.running {
		held, err := kernel.System.Proc(pid).Status()
		if err != nil {
			delete(u.running, pid)
			continue
		}
		now.tools++
		now.promised += max(grant-held.Anonymous, 0)
	}
	reading, err := u.tree.Read()
	now.use = reading.Sample.Use()
	now.testing = slices.ContainsFunc(reading.Processes, func(p recording.Process) bool { return testFolder(int(p.PID), p.Name) != "" })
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
