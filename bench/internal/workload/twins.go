package workload

import (
	"errors"
	"strings"

	"github.com/headroom/headroom/bench/internal/documents"
	"github.com/headroom/headroom/internal/testenv/meter"
)

var twins = Workload{
	Name:  "twins",
	About: "two processes under the same peer share a container, each with a busy heap of 32 MiB",
	Kind:  Harmless,
	Limit: 256 * mib,
	run:   runTwins,
	child: runTwin,
}

func runTwin(p *process) error {
	return documents.New(p.scaled(32 * mib)).Serve(p.scaled(busyRequests / 2))
}

func runTwins(p *process) error {
	var output strings.Builder
	cmd := p.child(p.Peer)
	cmd.Stdout = &output
	if err := cmd.Start(); err != nil {
		return err
	}
	workErr := errors.Join(runTwin(p), cmd.Wait())
	twin, err := meter.LastReport(output.String())
	p.meter.Record(func(r *meter.Report) {
		r.Collections += twin.Collections
		r.Pressure = max(r.Pressure, twin.Pressure)
	})
	return errors.Join(workErr, err)
}
