package workload

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/headroom/headroom/bench/internal/workers"
)

var boltReads = Workload{
	Name:     "bbolt",
	About:    "random reads of a 128 MiB bbolt file beside 64 MiB of heap; a doubled heap pushes its pages out",
	Limit:    256 * mib,
	HotFiles: boltFile,
	run:      runBoltReads,
}

const (
	boltFile    = 128 * mib
	boltRecords = boltFile / 1024 // four fit a page
	boltLookups = 200_000
)

var boltBucket = []byte("records")

type boltRecord struct {
	ID   int
	Body string
}

func boltKey(id int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }

func runBoltReads(p *process) error {
	// Page cache is charged to whoever first touches it, so the file is written
	// here, in the container, and not brought in from the host.
	db, err := bbolt.Open(filepath.Join(p.DiskDir, "bolt.db"), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	defer db.Close()
	records := p.scaled(boltRecords)
	if err := writeRecords(db, records); err != nil {
		return err
	}
	p.meter.RestartClock()

	cache := newBlobCache(p.scaled(64 * mib))
	err = workers.Run(func(w int) error {
		random := rand.New(rand.NewPCG(5, uint64(w)))
		for range p.scaled(boltLookups) / workers.Count {
			if err := readRecord(db, random.IntN(records)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.meter.RecordFigure(ReadBack, float64(p.meter.Memory().Use.Refaulted)/mib)
	return cache.serve(1) // the cache was live throughout
}

func writeRecords(db *bbolt.DB, records int) error {
	const perTransaction = 2000
	body := strings.Repeat("x", 950)
	for first := 0; first < records; first += perTransaction {
		err := db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists(boltBucket)
			if err != nil {
				return err
			}
			bucket.FillPercent = 1 // keys arrive in order
			for id := first; id < min(first+perTransaction, records) && err == nil; id++ {
				err = bucket.Put(boltKey(id), fmt.Appendf(nil, `{"ID":%d,"Body":"%s"}`, id, body))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return db.Sync()
}

func readRecord(db *bbolt.DB, id int) error {
	var value []byte
	err := db.View(func(tx *bbolt.Tx) error {
		value = bytes.Clone(tx.Bucket(boltBucket).Get(boltKey(id)))
		return nil
	})
	if err != nil {
		return err
	}
	var record boltRecord
	if err := json.Unmarshal(value, &record); err != nil {
		return fmt.Errorf("record %d: %w", id, err)
	}
	if record.ID != id {
		return fmt.Errorf("asked for record %d and got %d", id, record.ID)
	}
	return nil
}
