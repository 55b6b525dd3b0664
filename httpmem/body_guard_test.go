package httpmem

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/headroom/headroom"
)

func TestOnlyAHandlerThatGathersTooMuchIsStopped(t *testing.T) {
	const spare = 8 << 20
	text := `"` + strings.Repeat("x", spare) + `"`
	for name, c := range map[string]struct {
		gathers bool
		handle  func(body io.Reader, length int) error
	}{
		"io.ReadAll":   {true, func(r io.Reader, _ int) error { _, err := io.ReadAll(r); return err }},
		"bytes.Buffer": {true, func(r io.Reader, _ int) error { _, err := new(bytes.Buffer).ReadFrom(r); return err }},
		"json.Decoder": {true, func(r io.Reader, _ int) error { return json.NewDecoder(r).Decode(new(json.RawMessage)) }},
		"io.Copy":      {false, func(r io.Reader, _ int) error { _, err := io.Copy(io.Discard, r); return err }},
		"one buffer":   {false, func(r io.Reader, n int) error { _, err := io.ReadFull(r, make([]byte, n)); return err }},
	} {
		for _, length := range []int{spare * 4 / 10, spare * 6 / 10} {
			for _, declared := range []int{length, -1} {
				content := io.MultiReader(strings.NewReader(text[:length-1]), strings.NewReader(`"`))
				body := &guardedBody{ReadCloser: io.NopCloser(inPackets{content}), length: int64(declared), spare: spare}
				err := c.handle(body, length)
				_, tooLarge := errors.AsType[*http.MaxBytesError](err)
				if want := c.gathers && length > spare/2; tooLarge != want || !want && err != nil || want && body.read > spare/2 {
					t.Errorf("%s, %d bytes declared as %d: %v after %d", name, length, declared, err, body.read)
				}
			}
		}
	}
}

func TestOneBufferThatCannotFitIsNotFilled(t *testing.T) {
	const spare = 1 << 20
	body := &guardedBody{ReadCloser: io.NopCloser(strings.NewReader(strings.Repeat("x", 2*spare))), length: 2 * spare, spare: spare}
	n, err := io.ReadFull(body, make([]byte, 2*spare))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); !tooLarge || n > 0 {
		t.Errorf("%v after %d bytes", err, n)
	}
}

type inPackets struct{ io.Reader }

func (r inPackets) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 64<<10)]) }

func TestSpareMemoryIsWhatOtherWorkWouldLeave(t *testing.T) {
	full := headroom.Use{Total: 900, Go: 900}
	for name, c := range map[string]struct {
		state headroom.State
		want  int64
	}{
		"garbage":           {headroom.State{Use: full}, 1000},
		"a cache":           {headroom.State{Use: full, LiveHeap: 600}, 400},
		"memory outside Go": {headroom.State{Use: headroom.Use{Total: 900, Go: 300}}, 400},
		"work in flight":    {headroom.State{Use: full, LiveHeap: 600, Work: headroom.Work{Promised: 800}}, 1000},
		"over the limit":    {headroom.State{Use: headroom.Use{Total: 2000}}, 250},
		"observing":         {headroom.State{Observing: true}, -1},
		"unenforced":        {headroom.State{Unenforced: true}, -1},
		"stuck":             {headroom.State{Stuck: true}, -1},
	} {
		c.state.Limit = 1000
		if got := spareMemory(c.state); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
