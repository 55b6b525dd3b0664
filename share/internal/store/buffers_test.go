package store

import (
	"log/slog"
	"testing"

	"github.com/headroom/headroom"
)

func TestAFastTransferGetsALargeBufferOnlyWithRoomToSpare(t *testing.T) {
	b := newBuffers()
	defer b.close()
	for limit, want := range map[int64]int{1 << 40: batchSize, crowdRoom: chunkSize} {
		stop, err := headroom.Start(headroom.Options{Limit: limit, Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		buf := b.borrow(t.Context(), b.batches, true)
		if len(buf.bytes) != want {
			t.Errorf("under a limit of %d: %d bytes, want %d", limit, len(buf.bytes), want)
		}
		buf.release()
		stop()
	}
}
