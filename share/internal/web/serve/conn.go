package serve

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom"
)

// shortPause is the time between new connections while memory is critical. Each takes memory before Admit can refuse it,
// but to take none would shut out the health check for good.
const shortPause = 50 * time.Millisecond

// A listener bounds the open connections. The rest wait in the kernel's queue, where they cost least.
type listener struct {
	net.Listener
	idle   time.Duration
	short  func() bool // of memory
	slots  chan struct{}
	closed chan struct{}
	close  sync.Once
}

func newListener(ln net.Listener, idle time.Duration, limit int) *listener {
	return &listener{Listener: ln, idle: idle, short: memoryIsCritical, slots: make(chan struct{}, limit), closed: make(chan struct{})}
}

func memoryIsCritical() bool {
	state := headroom.Current()
	return state.Pressure == headroom.Critical && !state.Observing
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case l.slots <- struct{}{}:
	case <-l.closed:
		return nil, net.ErrClosed
	}
	if l.short() {
		time.Sleep(shortPause)
	}
	release := sync.OnceFunc(func() { <-l.slots })
	c, err := l.Listener.Accept()
	if err != nil {
		release()
		return nil, err
	}
	limitUnsent(c)
	return &conn{Conn: c, idle: l.idle, release: release}, nil
}

func (l *listener) Close() error {
	l.close.Do(func() { close(l.closed) })
	return l.Listener.Close()
}

type conn struct {
	net.Conn
	idle    time.Duration
	release func()
	unread  atomic.Bool // the handler has returned, and the client may still be sending the body
}

// Write fails only when no byte has gone out for the idle time. One deadline for the whole call would not do: the
// kernel wakes a writer only when much of its buffer is free, which a slow reader may take longer than that to bring about.
func (c *conn) Write(p []byte) (written int, err error) {
	const tries = 8
	for stalls := 0; ; {
		if err := c.SetWriteDeadline(time.Now().Add(c.idle / tries)); err != nil {
			return written, err
		}
		n, err := c.Conn.Write(p[written:])
		written += n
		if stalls++; n > 0 {
			stalls = 0
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || stalls == tries {
			return written, err
		}
	}
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	if _, tcp := c.Conn.(*net.TCPConn); tcp && c.unread.Swap(false) {
		go c.linger()
		return nil
	}
	defer c.release()
	return c.Conn.Close()
}

// linger takes the rest of a refused upload, for a while. Closing on unread bytes would reset the connection, and a
// client that reads only once it has sent everything would get that in place of the reason.
func (c *conn) linger() {
	defer c.Close()
	err := c.CloseWrite()
	for end := time.Now().Add(lingerTotal); err == nil && time.Now().Before(end); {
		if err = c.SetReadDeadline(time.Now().Add(lingerStep)); err == nil {
			_, err = io.CopyN(io.Discard, c.Conn, 16<<10)
		}
	}
}
