package serve

import (
	"net"

	"golang.org/x/sys/unix"
)

const maxUnsent = 32 << 10

// limitUnsent keeps the kernel from queueing megabytes for each slow reader, all charged to our container.
// Bytes in flight are not limited, so a distant client loses no speed.
func limitUnsent(c net.Conn) {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return
	}
	if raw, err := tcp.SyscallConn(); err == nil {
		// A kernel that lacks the option serves as well, in more memory.
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent) })
	}
}
