package control

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/run/environ"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/internal/config"
	"github.com/headroom/headroom/internal/policy"
)

// A Word is a setting of the Go runtime.
type Word int

// The words, each with the value that it must hold to be ours.
const (
	MemoryLimit    Word = iota // the GOMEMLIMIT that run set
	GCPercent                  // 100, with no GOGC
	StopTheWorld               // 0, with no gcstoptheworld in GODEBUG
	MemProfileRate             // 0, by the linker's doing
	wordCount
)

var kinds = [wordCount]struct {
	name        string
	size        int
	least, most int64
}{
	MemoryLimit:    {"the memory limit", 8, bytesize.MiB, math.MaxInt64},
	GCPercent:      {"gcPercent", 4, policy.DefaultGCPercent, 100_000},
	StopTheWorld:   {"gcstoptheworld", 4, 0, 0}, // more is for [Program.StopWorld]
	MemProfileRate: {"MemProfileRate", 8, 0, math.MaxInt32},
}

func (w Word) String() string { return kinds[w].name }

// The library's governor, by its function in an executable.
const libraryModule, libraryGovernor = "github.com/headroom/headroom", "startGovernor"

type word struct {
	address        uint64 // 0 once it is not ours
	original, ours int64
}

// claim takes the words that hold what the environment leads us to expect.
func (p *Program) claim(env []string) {
	at, getenv := p.Controls(), environ.Getter(env)
	take := func(w Word, address uint64, expected int64) {
		p.words[w] = word{address, expected, expected}
		p.Owns(w)
	}
	// The library would take a value of ours for its user's, and stand aside.
	if !p.Links(libraryModule, libraryGovernor) {
		if planted, err := bytesize.Parse(getenv("GOMEMLIMIT")); err == nil && config.UsersMemoryLimit(getenv) == "" {
			take(MemoryLimit, at.MemoryLimit, planted)
		}
		if getenv("GOGC") == "" {
			take(GCPercent, at.GCPercent, policy.DefaultGCPercent)
		}
	}
	inGODEBUG := func(name string) bool { return strings.Contains(","+getenv("GODEBUG"), ","+name+"=") }
	if !inGODEBUG("gcstoptheworld") {
		take(StopTheWorld, at.StopTheWorld, 0)
	}
	if !inGODEBUG("memprofilerate") && !at.ReadsProfile {
		take(MemProfileRate, at.MemProfileRate, 0)
	}
}

// Owns reads a word, and reports whether it is still ours to write.
func (p *Program) Owns(w Word) bool { return p.check(w) == nil }

func (p *Program) check(w Word) error {
	state := &p.words[w]
	if state.address == 0 {
		return ErrForeign
	}
	var found [8]byte // no value of ours is negative, so a short one needs no sign
	_, err := p.mem.ReadAt(found[:kinds[w].size], int64(state.address))
	if err == nil && int64(binary.LittleEndian.Uint64(found[:])) != state.ours {
		err = ErrForeign
	}
	return state.giveUpOn(err)
}

func (w *word) giveUpOn(err error) error {
	if err != nil {
		w.address = 0
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return inspect.ErrExited
	}
	return err
}

// Set writes a word. It returns [ErrForeign] for one that is not ours, and [inspect.ErrExited] after an exit or an exec.
// After those, or a refusal by the system, the word is never written again.
func (p *Program) Set(w Word, value int64) error {
	if value != p.words[w].original && (value < kinds[w].least || value > kinds[w].most) {
		return fmt.Errorf("%d is no value for %v", value, w)
	}
	return p.write(w, value)
}

func (p *Program) write(w Word, value int64) error {
	kind, state := kinds[w], &p.words[w]
	if err := p.check(w); err != nil || value == state.ours {
		return err
	}
	_, err := p.mem.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(value))[:kind.size], int64(state.address))
	if err == nil {
		state.ours = value
	}
	return state.giveUpOn(err)
}

// Restore puts back what the words held before we wrote them, as far as they are still ours.
func (p *Program) Restore() {
	for _, w := range []Word{StopTheWorld, GCPercent, MemoryLimit, MemProfileRate} {
		_ = p.Set(w, p.words[w].original) // what is not ours, or has gone, needs nothing
	}
}
