package work

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/snappy"

	"github.com/headroom/headroom/bench/internal/workers"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// Throughput is the figure for how fast files are backed up, before compression.
const Throughput = "MiB/s"

var backup = Workload{
	Name:  "backup",
	About: "300 files at once, of 1 B to 16 MB, are read, compressed and sent, on a budget of 128 MiB",
	Kind:  Backup, Limit: Roomy, Runs: 2, FullScale: 2,
	Peers:   []Peer{{Name: Making}, {Name: syncPooling}, {Name: fourSizes}, {Name: bounded}, {Name: notClearing, Ours: true}, {Name: bufpooling, Ours: true}},
	Columns: []harness.Column{harness.More(Throughput), harness.Less(PeakResident)},
	run:     runBackup,
}

const (
	filesAtOnce  = 300
	filesInAll   = 2400
	largestFile  = 16_000_000
	backupBudget = 128 * mib

	// A file is compressed in blocks, each behind its length.
	blockSize  = 64 << 10
	lengthSize = 4

	// Each file has a connection of its own, of a gigabit a second.
	roundTrip   = 10 * time.Millisecond
	timePerByte = 8 * time.Nanosecond
)

func runBackup(p *process) error {
	disk := disk(logLines(mib + blockSize))
	remote := make(remote, workers.Count)
	for range cap(remote) {
		remote <- make([]byte, blockSize)
	}
	lend, done := newLender(p.Peer, max(backupBudget, p.scaled(backupBudget)), packedSize(largestFile))
	var next, stored atomic.Int64
	p.meter.RestartClock()
	began := time.Now()
	err := workers.RunMany(p.scaled(filesAtOnce), func(int) error {
		for file := int(next.Add(1)); file <= p.scaled(filesInAll); file = int(next.Add(1)) {
			size := mixedSize(p.random(file), 1, largestFile)
			err := lend(func(held [][]byte) error {
				disk.read(held[0], file)
				packed := pack(held[1], held[0])
				time.Sleep(p.shortened(roundTrip + time.Duration(len(packed))*timePerByte))
				return remote.verify(packed, disk, file, size)
			}, size, packedSize(size))
			if err != nil {
				return err
			}
			stored.Add(int64(size))
		}
		return nil
	})
	if err == nil {
		p.meter.RecordFigure(Throughput, float64(stored.Load())/mib/time.Since(began).Seconds())
		err = p.recordResident()
	}
	return errors.Join(err, done())
}

// A disk makes up files from pieces of one text, so that no real one sets the pace.
type disk []byte

func (d disk) block(file, offset int) []byte {
	return d[(file*7919+offset)%(len(d)-blockSize):][:blockSize]
}

func (d disk) read(into []byte, file int) {
	for offset := 0; offset < len(into); offset += blockSize {
		copy(into[offset:], d.block(file, offset))
	}
}

// packedSize is the most that pack can need.
func packedSize(size int) int {
	whole, rest := size/blockSize, size%blockSize
	return whole*(lengthSize+snappy.MaxEncodedLen(blockSize)) + lengthSize + snappy.MaxEncodedLen(rest)
}

func pack(into, content []byte) []byte {
	used := 0
	for block := range slices.Chunk(content, blockSize) {
		n := len(snappy.Encode(into[used+lengthSize:], block))
		binary.LittleEndian.PutUint32(into[used:], uint32(n))
		used += lengthSize + n
	}
	return into[:used]
}

// A remote stands for the far end. It holds the few buffers that it unpacks into.
type remote chan []byte

// verify fails unless packed unpacks to the whole file.
func (r remote) verify(packed []byte, d disk, file, size int) error {
	scratch := <-r
	defer func() { r <- scratch }()
	for offset := 0; offset < size; offset += blockSize {
		if len(packed) < lengthSize || int64(binary.LittleEndian.Uint32(packed)) > int64(len(packed)-lengthSize) {
			return fmt.Errorf("file %d was cut short at byte %d", file, offset)
		}
		end := lengthSize + int(binary.LittleEndian.Uint32(packed))
		block, err := snappy.Decode(scratch, packed[lengthSize:end])
		if err != nil || !bytes.Equal(block, d.block(file, offset)[:min(blockSize, size-offset)]) {
			return fmt.Errorf("file %d arrived changed after byte %d", file, offset)
		}
		packed = packed[end:]
	}
	return nil
}
