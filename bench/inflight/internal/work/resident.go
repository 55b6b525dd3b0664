package work

import (
	"os"

	"github.com/headroom/headroom/internal/testenv/meter"
)

// The figures for the whole process's resident memory.
const (
	PeakResident = "Peak RSS MiB"
	Resident     = "RSS MiB"
)

func (p *process) recordResident() error {
	now, peak, err := meter.Resident(os.Getpid())
	if err == nil {
		p.meter.RecordFigure(Resident, float64(now)/mib)
		p.meter.RecordFigure(PeakResident, float64(peak)/mib)
	}
	return err
}
