package witness

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"time"
)

// PortVariable names the environment variable that holds the loopback port of a server that has no Unix socket.
// A container has no network, so the witness then lets a client reach that port by a socket called http.
const PortVariable = "WITNESS_PORT"

func bridge(dir, port string) error {
	address := net.JoinHostPort("127.0.0.1", port)
	for {
		if server, err := net.Dial("tcp", address); err == nil {
			server.Close()
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	socket := filepath.Join(dir, "http")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	// The container's user need not be the client's. The folder is private.
	if err := os.Chmod(socket, 0o666); err != nil {
		return err
	}
	for {
		client, err := listener.Accept()
		if err != nil {
			return err
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		go relay(server, client)
		go relay(client, server)
	}
}

// relay drops its errors, which both ends see as a closed connection.
func relay(to, from net.Conn) {
	io.Copy(to, from)
	to.Close()
}
