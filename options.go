package headroom

import (
	"fmt"
	"log/slog"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// Options configure the governor. The zero value is right for most programs. Sizes are in bytes.
// The HEADROOM variables, where set, take precedence.
type Options struct {
	// Limit is held against this process's own unreclaimable resident memory. A tighter limit of the kernel's still
	// holds. It is needed where no limit can be found, as on macOS and Windows.
	Limit int64

	// Reserve is the margin left unused. The default is 5% of the limit, and less when the live heap needs the room.
	Reserve int64

	// Target is the use up to which memory is spent to save CPU. Without one, no more than the reserve is spent.
	// With one, a sudden child process or burst of cgo may meet a heap that has no time to shrink.
	Target int64

	// KeepGCPercent leaves GOGC alone.
	KeepGCPercent bool

	// Observe measures, and publishes what the governor would set, but changes nothing.
	Observe bool

	// ExitWhenStuck ends the process with [ExitStuck] once it is [State.Stuck].
	// The default is to lift the memory limit, so that the program either makes progress or is ended by the kernel.
	ExitWhenStuck bool

	// Logger takes the governor's few lines. The default is whatever [slog.Default] is at the time of each.
	Logger *slog.Logger
}

// ExitStuck is the exit status under [Options.ExitWhenStuck]. It is EX_TEMPFAIL of sysexits.h.
const ExitStuck = 75

func (o Options) config() (c config.Config, ignored []error, err error) {
	c = config.Default()
	c.ExitWhenStuck = o.ExitWhenStuck
	if o.Observe {
		c.Mode = config.Observe
	}
	for _, size := range []struct {
		name         string
		bytes, least int64
		into         *bytesize.Amount
	}{{"Limit", o.Limit, config.MinLimit, &c.Limit}, {"Reserve", o.Reserve, 1, &c.Reserve}, {"Target", o.Target, 1, &c.Target}} {
		if size.bytes == 0 {
			continue
		}
		if size.bytes < size.least || size.bytes > bytesize.Max {
			return c, nil, fmt.Errorf("headroom: Options.%s is %d; give bytes, from %s to %s, or 0 for the default",
				size.name, size.bytes, bytesize.Format(size.least), bytesize.Format(bytesize.Max))
		}
		if size.bytes < config.MinMargin {
			ignored = append(ignored, fmt.Errorf("headroom.Options.%s is only %s; give bytes, like 64 << 20", size.name, bytesize.Format(size.bytes)))
			continue
		}
		*size.into = bytesize.Size(size.bytes)
	}
	if err := config.CheckReserve(c.Reserve, c.Limit); err != nil {
		return c, nil, fmt.Errorf("headroom: Options.Reserve: %w", err)
	}
	if o.KeepGCPercent {
		c.Target = bytesize.Size(0)
	}
	return c, ignored, nil
}
