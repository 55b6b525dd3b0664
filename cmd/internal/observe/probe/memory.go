package probe

import (
	"cmp"
	"context"
	"math"
	"net"
	"net/url"
	"strings"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/internal/kernel"
	"github.com/headroom/headroom/internal/recording"
)

// MemoryOf returns a function for [endpoint.Program.Memory]. It asks the kernel where it can, and otherwise the program.
// pid and limit are the user's, or 0.
func MemoryOf(program *endpoint.Program, pid int, limit int64) func(context.Context) recording.Sample {
	plain := *program
	plain.Memory = nil
	return func(ctx context.Context) recording.Sample {
		server := &Server{program: &plain, pid: pid}
		s := server.kernelMemory(ctx)
		if s.Limit == 0 {
			server.cheapOnly = limit == 0
			reading, err := server.Read(ctx)
			if err != nil {
				return recording.Sample{} // a limit is of no use without the use
			}
			s = reading.Sample
		}
		s = Under(limit, s)
		s.Limit = cmp.Or(s.Limit, s.MemoryLimit)
		return s
	}
}

// kernelMemory measures the server's process, if that is on this machine. Otherwise the sample is empty.
func (s *Server) kernelMemory(ctx context.Context) recording.Sample {
	if s.pid == 0 {
		s.pid = s.localPID(ctx)
	}
	process, err := OpenProcess(s.pid)
	if err != nil {
		return recording.Sample{}
	}
	defer process.Close()
	reading, err := process.Read()
	if err == nil && process.group.Dir != "" && reading.Sample.Limit == 0 {
		reading.Sample.Limit = math.MaxInt64 / 2 // known to have none
	}
	return reading.Sample
}

// localPID finds the process behind a loopback address by its arguments, which also works through a container's
// published port. It returns -1 unless exactly one process has them.
func (s *Server) localPID(ctx context.Context) int {
	if host := (&url.URL{Host: s.Host()}).Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return -1
	}
	arguments, err := s.get(ctx, endpoint.Page{Path: s.program.Profiles + "/cmdline"})
	if err != nil || len(arguments) == 0 {
		return -1
	}
	found := -1
	for _, pid := range kernel.System.PIDs() {
		if strings.Join(kernel.System.Proc(pid).Args(), "\x00") == string(arguments) {
			if found > 0 {
				return -1
			}
			found = pid
		}
	}
	return found
}
