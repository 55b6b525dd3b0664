package store

import (
	"database/sql/driver"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"
)

// The driver allocates every blob that it returns, which at a gigabyte a second is most of the server's footprint. A
// function's argument it passes without a copy, so chunks are read through one that copies into the caller's buffer.
const readAtQuery = `SELECT coalesce(sum(headroom_copy(?1, start - ?3, data)), 0) FROM chunks
	WHERE blob = ?2 AND start >= (SELECT max(start) FROM chunks WHERE blob = ?2 AND start <= ?3) AND start < ?4`

var (
	destinations    sync.Map // of headroom_copy, by number
	lastDestination atomic.Int64
)

func init() {
	sqlite.MustRegisterFunction("headroom_copy", &sqlite.FunctionImpl{NArgs: 3, VolatileArgs: true, Scalar: copyChunk})
}

// copyChunk takes a destination, where in it the chunk starts, and the chunk. It returns how many bytes fell inside.
func copyChunk(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	number, _ := args[0].(int64)
	at, _ := args[1].(int64)
	data, _ := args[2].([]byte)
	found, _ := destinations.Load(number)
	buf, _ := found.([]byte)
	if at >= int64(len(buf)) || -at >= int64(len(data)) {
		return int64(0), nil
	}
	return int64(copy(buf[max(at, 0):], data[max(-at, 0):])), nil
}

// readBlob fills buf from offset on, in one statement, and reports whether every byte was there.
func (s *Store) readBlob(blob, offset int64, buf []byte) (whole bool, err error) {
	destination := lastDestination.Add(1)
	destinations.Store(destination, buf)
	defer destinations.Delete(destination)
	s.writer.beginRead()
	defer s.writer.endRead()
	// Without a context, which would cost two goroutines for a query of microseconds.
	var n int
	err = s.readAt.QueryRow(destination, blob, offset, offset+int64(len(buf))).Scan(&n)
	return n == len(buf), err
}
