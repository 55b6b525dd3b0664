package micro

import (
	"log/slog"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/headroom/headroom"
)

var lastRelease func()

// A semaphore is the nearest peer, though it measures nothing.
func BenchmarkReserve(b *testing.B) {
	reserve := func(bytes int64) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for ctx := b.Context(); b.Loop(); {
				var err error
				if lastRelease, err = headroom.Reserve(ctx, bytes); err != nil {
					b.Fatal(err)
				}
				lastRelease()
			}
		}
	}
	b.Run("1MiB/semaphore", func(b *testing.B) {
		b.ReportAllocs()
		weights := semaphore.NewWeighted(256 << 20)
		for ctx := b.Context(); b.Loop(); {
			if err := weights.Acquire(ctx, 1<<20); err != nil {
				b.Fatal(err)
			}
			weights.Release(1 << 20)
		}
	})
	b.Run("no-governor/headroom", reserve(1<<20))

	stop, err := headroom.Start(headroom.Options{Limit: 512 << 20, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		b.Fatal(err)
	}
	defer stop()
	b.Run("4KiB/headroom", reserve(4<<10))
	b.Run("1MiB/headroom", reserve(1<<20))
	b.Run("16MiB/headroom", reserve(16<<20))
}
