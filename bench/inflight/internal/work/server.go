package work

import (
	"errors"
	"net"
	"net/http"
	"os"
)

// The paths by which a Client steers the server. No gate sees them.
const (
	beginPath = "/control/begin"
	endPath   = "/control/end"
)

// serve answers on the job's socket until the Client ends the run.
func (p *process) serve(server *http.Server) error {
	listener, err := net.Listen("unix", p.Socket)
	if err != nil {
		return err
	}
	// The container's user need not be the client's. The directory is private.
	if err := os.Chmod(p.Socket, 0o666); err != nil {
		return errors.Join(err, listener.Close())
	}
	work := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case beginPath:
			p.meter.RestartClock()
		case endPath:
			p.meter.StopClock()
			server.Close()
		default:
			work.ServeHTTP(w, r)
		}
	})
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
