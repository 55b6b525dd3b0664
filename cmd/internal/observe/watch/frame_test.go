package watch

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/headroom/headroom/internal/recording"
)

const mib = 1 << 20

func rising(text string) State {
	state := State{Name: text, Problem: text, Notes: []string{text}}
	state.Running, state.Processes = true, []recording.Process{{Name: text}}
	for i := range int64(100) {
		state.Samples = append(state.Samples, recording.Sample{
			Time: time.Duration(i) * time.Second, Limit: 128 * mib, Go: i * mib, Heap: i * mib, Live: i * mib / 2, Others: mib,
			Resident: i * mib, WorkingSet: (i + 9) * mib, Goroutines: 9, Allocated: i * 8 * mib, Cycles: i, Pressure: i / 40,
		})
	}
	return state
}

func frameOf(state State, width, height int, colour bool) []string {
	v := &view{Options: Options{Interval: time.Second, Colour: colour}}
	v.resize(width, height)
	return v.frame(state)
}

var colours = regexp.MustCompile(`\x1b\[[\d;]+m`)

func FuzzAFrameFitsAndHoldsNoControl(f *testing.F) {
	for _, size := range [][2]uint8{{0, 0}, {1, 1}, {12, 5}, {33, 40}, {59, 20}, {79, 24}, {255, 80}} {
		f.Add("a\x1b[2J\r\n\u202e\xff"+strings.Repeat("é界", 90), size[0], size[1], int64(size[0])<<50)
	}
	f.Fuzz(func(t *testing.T, text string, width, height uint8, size int64) {
		state := rising(text)
		state.Samples[99].Go, state.Samples[99].Pressure = size>>5, size
		lines := frameOf(state, int(width), int(height), true)
		if len(lines) > int(height) {
			t.Errorf("%d lines on a screen of %d", len(lines), height)
		}
		for _, line := range lines {
			line = colours.ReplaceAllString(line, "")
			if ansi.StringWidth(line) > int(width) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("on a screen of %d: %q", width, line)
			}
		}
	})
}

func TestAnOrdinaryScreenHasEveryPart(t *testing.T) {
	screen := strings.Join(frameOf(rising(""), 79, 24, false), "\n")
	for _, want := range []string{
		"100 MiB of 128 MiB in use (78%)  critical pressure  + 30 MiB in 30s", "128 MiB │‾", "████", "■ live heap 49.5 MiB",
		"Working set  108 MiB  99 MiB this process + 1 MiB other processes", "allocating 8 MiB/s · 1.0 collections/s", "q quit",
	} {
		if !strings.Contains(screen, want) || strings.Contains(screen, "\x1b") {
			t.Errorf("no %q, or colour, in:\n%s", want, screen)
		}
	}
}

func TestASpikeOutlastsThinningAndFallsInAColumn(t *testing.T) {
	var samples []recording.Sample
	for i := range 3 * maxSamples {
		s := recording.Sample{Time: time.Duration(i) * time.Second, Go: mib}
		if i == 1001 {
			s.Go = 99 * mib
		}
		samples = append(downsample(samples), s)
	}
	spikes := 0
	for _, s := range columnsOf(samples, 3*maxSamples*time.Second, 60) {
		spikes += int(s.Go / (99 * mib))
	}
	if len(samples) > maxSamples || spikes == 0 || spikes > 30 {
		t.Errorf("%d samples are kept, and %d columns show the spike", len(samples), spikes)
	}
}
