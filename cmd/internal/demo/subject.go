package demo

import (
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/internal/bytesize"
	"github.com/headroom/headroom/recorder"
)

// The index takes 60% of the limit, so it fits and its double does not.
const (
	limit      = 128 * bytesize.MiB
	dimensions = 768
	vectors    = 26_000
	searches   = 2_000
)

// The work is paced, so that a person can follow it and the recorder sees it on a fast machine too.
const (
	loadTime   = time.Second / 2
	searchTime = 6 * time.Second
)

// index is the subject's data.
var index [][]float32

// Subject is the program that the demo runs twice: it loads an index of vectors, and then answers searches. It starts
// the governor and the recorder as package auto does, and the runs differ only in the HEADROOM variable.
func Subject(out io.Writer) error {
	if !enforceable {
		go endAtLimit()
	}
	quiet := slog.New(slog.DiscardHandler)
	stopGovernor, err := headroom.Start(headroom.Options{Logger: quiet})
	if err != nil {
		return err
	}
	defer stopGovernor()
	stopRecorder, err := recorder.Start(recorder.Options{Logger: quiet})
	if err != nil {
		return err
	}
	defer stopRecorder()

	random := rand.NewChaCha8([32]byte{})
	paced(out, "loaded", vectors, 2, loadTime, func(int) { index = append(index, loadVector(random)) })
	runtime.GC() // so that the searches start from the same heap in every run
	wrong := 0
	paced(out, "searched", searches, 8, searchTime, func(i int) {
		if want := i * vectors / searches; search(index, index[want], want) != want {
			wrong++
		}
	})
	if wrong > 0 {
		return fmt.Errorf("%d of %d searches did not find their own vector", wrong, searches)
	}
	return nil
}

//go:noinline
func loadVector(random *rand.ChaCha8) []float32 {
	vector := make([]float32, dimensions)
	for i := range vector {
		vector[i] = float32(random.Uint64()%1000) / 1000
	}
	return vector
}

// search finds the nearest of a few candidates. Like much real code it copies them first, which makes garbage.
//
//go:noinline
func search(index [][]float32, query []float32, around int) (nearest int) {
	const candidates = 16
	best := math.Inf(1)
	for i := range candidates {
		at := (around + i - candidates/2 + len(index)) % len(index)
		encoded, _ := binary.Append(nil, binary.LittleEndian, index[at])
		distance := 0.0
		for d, x := range query {
			gap := float64(x - math.Float32frombits(binary.LittleEndian.Uint32(encoded[4*d:])))
			distance += gap * gap
		}
		if distance < best {
			best, nearest = distance, at
		}
	}
	return nearest
}

// paced does count steps in no less than total, and prints that many lines of progress.
func paced(out io.Writer, verb string, count, lines int, total time.Duration, step func(i int)) {
	start := time.Now()
	for i := range count {
		step(i)
		done := i + 1
		if early := time.Until(start.Add(total / time.Duration(count) * time.Duration(done))); early > 5*time.Millisecond {
			time.Sleep(early)
		}
		if done%(count/lines) == 0 {
			use := goMemory()
			fmt.Fprintf(out, "   %-8s %5d of %-5d  %s %s\n", verb, done, count, bar(use), bytesize.Format(use))
		}
	}
}

func bar(use int64) string {
	const width = 32
	full := int(min(use, limit) * width / limit)
	return "[" + strings.Repeat("#", full) + strings.Repeat(".", width-full) + "]"
}
