package trial

import (
	"fmt"

	"github.com/headroom/headroom/cgroup"
	"github.com/headroom/headroom/cmd/internal/run/supervise"
	"github.com/headroom/headroom/internal/bytesize"
)

// An Enforcer is what holds a run to its limit.
type Enforcer string

// The enforcers. With any of them, a run whose peak passed its limit has failed.
const (
	Kernel   Enforcer = "kernel"   // a cgroup for each run
	Watchdog Enforcer = "watchdog" // which polls, and sees only the processes' own memory
	Nothing  Enforcer = "none"
)

// A Machine is where programs run.
type Machine struct {
	Enforcer Enforcer
	// Ceiling is the most that a run can take without harm to the machine; 0 if unknown.
	Ceiling int64
	// CountsTmpfs says that a watchdog runs in a container, whose growth in tmpfs is added to each peak.
	CountsTmpfs bool

	reader      *cgroup.Reader
	ownsProcess bool
}

// OpenMachine finds how much memory there is, and how a limit can be made real. The Machine must be closed.
//
// ownsProcess says that this process does nothing else. It may then start again in a cgroup that systemd delegates (see
// [supervise.RestartInScope]), and each run ends any child that it has gained.
func OpenMachine(ownsProcess bool) (*Machine, error) {
	reader, err := cgroup.Open("")
	if err != nil {
		return nil, fmt.Errorf("cannot read the memory limit: %w", err)
	}
	memory, err := reader.Read()
	if err != nil {
		reader.Close()
		return nil, fmt.Errorf("cannot read the memory limit: %w", err)
	}
	if ownsProcess && memory.Source == cgroup.Host {
		supervise.RestartInScope(reader.Group())
	}

	m := &Machine{Enforcer: Nothing, reader: reader, ownsProcess: ownsProcess}
	if memory.Limit > 0 {
		m.Ceiling = max(memory.Limit-memory.Use.Total, memory.Limit/4) / 100 * 95 / bytesize.MiB * bytesize.MiB
	}
	if probe, err := supervise.NewCap(bytesize.GiB, reader.Group()); err == nil {
		if m.Enforcer = Watchdog; probe.ByKernel() {
			m.Enforcer = Kernel
		}
		m.CountsTmpfs = m.Enforcer == Watchdog && memory.Source != cgroup.Host && memory.UseKnown
		if err := probe.Close(); err != nil {
			reader.Close()
			return nil, err
		}
	}
	return m, nil
}

// Close releases the files that the Machine reads.
func (m *Machine) Close() { m.reader.Close() }

// newCap returns nil if there is no limit, or nothing to enforce it.
func (m *Machine) newCap(limit int64) (*supervise.Cap, error) {
	if limit == 0 || m.Enforcer == Nothing {
		return nil, nil
	}
	if m.Enforcer == Watchdog {
		return supervise.NewCap(limit, "")
	}
	made, err := supervise.NewCap(limit, m.reader.Group())
	if err == nil && !made.ByKernel() {
		return nil, fmt.Errorf("the kernel's limit can no longer be made (%v); end any process that an earlier run left", made)
	}
	return made, err
}
