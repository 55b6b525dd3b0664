package work

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/harness"
	"github.com/headroom/headroom/internal/testenv/meter"
)

var (
	stalledResponses = openResponses{size: 512 << 10, piece: 16 << 10}.workload("stalled", Stalled,
		"1,000 clients ask for 512 KiB of JSON lines each, and stop reading")
	idleStreams = openResponses{size: 3 * 300, piece: 300, events: true}.workload("streams", Untargeted,
		"1,000 event streams fall idle after three events")
)

const (
	openClients = 1000
	// sendBuffer is about that of a TCP connection to a slow client. With a
	// larger one, it only takes longer to stall.
	sendBuffer = 16 << 10
	// measurePath is answered once the responses have stopped and been measured.
	measurePath = "/measure"
)

// openResponses are many responses that have begun and do not end.
type openResponses struct {
	size, piece int
	// events are flushed and read one by one, and then the handler waits for more.
	events bool
}

func (o openResponses) workload(name string, kind Kind, about string) Workload {
	return Workload{
		Name: name, About: about, Kind: kind, Limit: Roomy, Runs: 1, Peers: compressors,
		Columns: []harness.Column{harness.Less(Resident), harness.Less(PeakResident)},
		Drive:   o.open, run: o.run,
	}
}

// pieces returns what each response writes.
func (o openResponses) pieces() [][]byte {
	pieces := slices.Collect(slices.Chunk(logLines(o.size), o.piece))
	if o.events {
		for i, piece := range pieces {
			pieces[i] = fmt.Appendf(nil, "data: %s\n\n", bytes.ReplaceAll(piece, []byte("\n"), nil))
		}
	}
	return pieces
}

func (o openResponses) run(p *process) error {
	pieces, contentType := o.pieces(), "application/json"
	if o.events {
		contentType = "text/event-stream"
	}
	var open, writes atomic.Int64
	respond, err := p.compressed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		open.Add(1)
		defer open.Add(-1)
		w.Header().Set("Content-Type", contentType)
		for _, piece := range pieces {
			if _, err := w.Write(piece); err != nil || o.events && http.NewResponseController(w).Flush() != nil {
				return
			}
			writes.Add(1)
		}
		if o.events {
			<-r.Context().Done()
		}
	}))
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/", respond)
	mux.HandleFunc(measurePath, func(w http.ResponseWriter, _ *http.Request) {
		for last := int64(-1); writes.Load() != last; {
			last = writes.Load()
			time.Sleep(p.shortened(time.Second))
		}
		p.meter.StopClock()
		err := p.recordResident()
		if n := open.Load(); n != int64(p.scaled(openClients)) {
			err = fmt.Errorf("only %d responses are open", n)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	return p.serve(&http.Server{Handler: mux, ConnState: func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			conn.(*net.UnixConn).SetWriteBuffer(sendBuffer) // if this fails, the responses end, and that is noticed
		}
	}})
}

// open has the server measured while every response is open, and then checks them.
func (o openResponses) open(ctx context.Context, c *Client) (meter.Figures, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	bodies := make([]io.Reader, c.scaled(openClients))
	// A few at a time, as clients come, and not all in one instant.
	var next atomic.Int64
	err := workers.RunMany(8, func(int) error {
		for i := next.Add(1) - 1; i < int64(len(bodies)); i = next.Add(1) - 1 {
			res, err := c.do(ctx, "/", acceptGzip, nil)
			if err != nil {
				return err
			}
			if bodies[i], err = c.unpacked(res, new(gzip.Reader)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = c.call(ctx, measurePath)
	}
	if err != nil {
		return nil, err
	}
	return nil, o.verify(bodies)
}

// verify reads every event. Of the long responses it reads one in twenty to the
// end, which is enough to show that they go on, and the start of the rest.
func (o openResponses) verify(bodies []io.Reader) error {
	whole := bytes.Join(o.pieces(), nil)
	got := make([]byte, len(whole))
	for i, body := range bodies {
		want, toEnd := whole, !o.events && i%20 == 0
		if !o.events && !toEnd {
			want = whole[:o.piece]
		}
		_, err := io.ReadFull(body, got[:len(want)])
		if err == nil && !bytes.Equal(got[:len(want)], want) {
			err = errors.New("it is not what was written")
		}
		if err == nil && toEnd {
			if _, end := body.Read(got); end != io.EOF {
				err = fmt.Errorf("it did not end: %v", end)
			}
		}
		if err != nil {
			return fmt.Errorf("response %d: %w", i, err)
		}
	}
	return nil
}
