package tune

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
)

// GCOff is GOGC=off.
const GCOff = -1

const (
	defaultGOGC = 100

	// softShare of a container is its GOMEMLIMIT, as under headroom run, until memory outside Go shows.
	softShare = 0.9

	// smallestContainer leaves the container's own runtime room to start the program.
	smallestContainer = 16 * bytesize.MiB
)

// A Setting is a container and what the program in it is told.
type Setting struct {
	Limit int64 // the container's size; 0 for none
	Knobs
}

// Knobs are what the program is told. The zero Knobs are Go's defaults.
type Knobs struct {
	Soft int64 // GOMEMLIMIT; 0 for none
	GOGC int   // 0 for unset
	// Governed programs run headroom's governor, which a GOMEMLIMIT or GOGC would overrule. They are told only Size.
	Governed bool
	Size     int64 // HEADROOM_LIMIT; 0 for none
}

// Env returns the variables that carry the knobs.
func (k Knobs) Env() map[string]string {
	env := map[string]string{}
	if k.Size > 0 {
		env[config.LimitVariable] = exactSize(k.Size)
	}
	if k.Soft > 0 {
		env["GOMEMLIMIT"] = exactSize(k.Soft)
	}
	switch {
	case k.GOGC == GCOff:
		env["GOGC"] = "off"
	case k.GOGC > 0:
		env["GOGC"] = strconv.Itoa(k.GOGC)
	}
	return env
}

// Pairs returns Env as NAME=value, with the limit first.
func (k Knobs) Pairs() []string {
	env := k.Env()
	var pairs []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(env))) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

func (s Setting) String() string {
	limit := "no limit"
	if s.Limit > 0 {
		limit = bytesize.Format(s.Limit)
	}
	if pairs := s.Pairs(); len(pairs) > 0 {
		return limit + " with " + strings.Join(pairs, " ")
	}
	return limit
}

// container returns the smallest container that the knobs are meant for.
func (k Knobs) container() int64 { return cmp.Or(k.Size, containerFor(k.Soft)) }

// heapLimit returns the figure along which the search moves: GOMEMLIMIT, or about what a governor will make it.
func (k Knobs) heapLimit() int64 {
	if k.Size > 0 {
		return softFor(k.Size)
	}
	return k.Soft
}

// containerFor returns the smallest container that leaves a GOMEMLIMIT its usual margin.
func containerFor(soft int64) int64 { return roundUp(float64(soft) / softShare) }

func softFor(container int64) int64 { return roundDown(float64(container) * softShare) }

func roundUp(size float64) int64 { return int64(math.Ceil(size/bytesize.MiB-1e-9)) * bytesize.MiB }

func roundDown(size float64) int64 { return max(int64(size/bytesize.MiB+1e-9), 1) * bytesize.MiB }

// exactSize writes a size as the Go runtime reads it.
func exactSize(size int64) string {
	if size%bytesize.MiB == 0 {
		return fmt.Sprintf("%dMiB", size/bytesize.MiB)
	}
	return strconv.FormatInt(size, 10)
}
