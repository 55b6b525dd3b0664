package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/headroom/headroom/bench/internal/workers"
)

// The published case is 400,000 objects in 3 GiB, of which about 2 GiB stay live.
var vectorImport = Workload{
	Name:      "import",
	About:     "768-dimension vectors posted as JSON to a loopback server; two thirds of the limit stay live",
	Kind:      Rescue,
	Limit:     3072 * mib / importShrunk,
	FullScale: importShrunk,
	run:       runVectorImport,
}

const (
	importShrunk  = 20
	importObjects = 400_000 / importShrunk
	importBatch   = 25
	dimensions    = 768
	// With the vector's 3 KiB, these bring an object to its share of the 2 GiB.
	textBytes  = 1500
	neighbours = 128
)

type object struct {
	ID     int       `json:"id"`
	Text   string    `json:"text"`
	Vector []float32 `json:"vector"`
	links  []uint32  // its edges in the search graph
}

type vectorIndex struct {
	mu      sync.Mutex
	objects map[int]*object
}

func (index *vectorIndex) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch []*object
	if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	index.mu.Lock()
	defer index.mu.Unlock()
	for _, o := range batch {
		// The decoder's slice has spare capacity, which a database would not keep.
		o.Vector = append(make([]float32, 0, len(o.Vector)), o.Vector...)
		o.links = make([]uint32, neighbours)
		for i := range o.links {
			o.links[i] = uint32(len(index.objects) * i / neighbours)
		}
		index.objects[o.ID] = o
	}
}

func runVectorImport(p *process) error {
	index := &vectorIndex{objects: map[int]*object{}}
	server := httptest.NewServer(index)
	defer server.Close()

	// The client shares the process, so it reuses a few encoded vectors to stay cheap.
	vectors, encoded := sampleVectors(16)
	text := strings.Repeat("lorem ipsum ", textBytes/12)
	batches := p.scaled(importObjects / importBatch)
	err := workers.Run(func(w int) error {
		for sent := w; sent < batches*max(p.Passes, 1); sent += workers.Count {
			batch := sent % batches
			body := make([]byte, 0, importBatch*(len(encoded[0])+2*textBytes))
			for id, separator := batch*importBatch, '['; id < (batch+1)*importBatch; id, separator = id+1, ',' {
				body = fmt.Appendf(body, `%c{"id":%d,"text":"%s","vector":%s}`, separator, id, text, encoded[id%len(encoded)])
			}
			if err := post(server, append(body, ']')); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	index.mu.Lock()
	defer index.mu.Unlock()
	for id := range batches * importBatch {
		o, want := index.objects[id], vectors[id%len(vectors)]
		if o == nil || len(o.Vector) != dimensions || o.Vector[id%dimensions] != want[id%dimensions] {
			return fmt.Errorf("object %d is missing or wrong", id)
		}
	}
	return nil
}

func sampleVectors(n int) (vectors [][]float32, encoded [][]byte) {
	random := rand.New(rand.NewPCG(4, 0))
	for range n {
		v := make([]float32, dimensions)
		for i := range v {
			v[i] = 2*random.Float32() - 1
		}
		text, _ := json.Marshal(v) // finite numbers always encode
		vectors, encoded = append(vectors, v), append(encoded, text)
	}
	return vectors, encoded
}

func post(server *httptest.Server, body []byte) error {
	resp, err := server.Client().Post(server.URL, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", resp.Status, answer)
	}
	return err
}
