// Package ration decides which responses make up one download.
//
// Counting requests would spend a file's download limit on every range and every resumption, and counting only some
// would let ranges bypass it. So a counted download buys its client the file's size in bytes, in any number of responses.
//
// What was sent need not have arrived: a proxy's buffers can take a whole file, and the server then sees no cut. So bytes
// are forgiven, up to three times the file's size. With the overlap, a download yields at most 4.1 times that size.
package ration

import (
	"slices"
	"sync"
	"time"
)

const (
	// Lifetime is how long after its last response a download can be continued.
	Lifetime = 24 * time.Hour

	overlapShare = 10       // a client may ask for this part of a file twice, as probes and download managers do
	maxInTransit = 16 << 20 // what was sent before a cut, but may have been lost in buffers on the way
	maxForgiven  = 3        // times the file's size
	maxEnded     = 16       // responses of a download that can still be resumed
	maxDownloads = 4096
)

// A Key names a client and the file that it downloads.
type Key struct{ File, Client string }

// A Book holds the downloads that are unfinished. The zero value is ready for use.
type Book struct {
	// KeepFinished lets a download be resumed though all of it was sent. Set it before the first use.
	KeepFinished bool

	mu        sync.Mutex
	downloads map[Key]*download
}

type download struct {
	seen     time.Time // guarded by the book
	users    int       // the same
	finished bool      // the same

	mu        sync.Mutex
	size      int64
	counted   bool
	used      int64       // bytes sent, or promised to a running response
	forgiven  int64       // bytes that were sent and not charged
	responses []*Response // that are running, and the last that ended
}

// A Response is the sending of some of a file's bytes.
type Response struct {
	book          *Book
	key           Key
	download      *download
	start, length int64
	sent          int64
	charged       int64 // its part of used
	settled       bool
	replaced      bool
}

// MayContinue reports whether the client has a download of the file that it may continue. One that was all sent can be
// continued only by range.
func (b *Book) MayContinue(key Key, now time.Time, byRange bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.downloads[key]
	return d != nil && now.Sub(d.seen) < Lifetime && (byRange || !d.finished)
}

// Begin starts a response of length bytes from start. Unless that continues a download, it first calls count, and
// fails with its error. If count lets it go uncounted, it buys nothing. The caller must call [Response.End].
func (b *Book) Begin(key Key, now time.Time, size, start, length int64, count func() (counted bool, err error)) (*Response, error) {
	d := b.enter(key, now, size)
	r := &Response{book: b, key: key, download: d, start: start, length: length}
	if err := d.admit(r, count); err != nil {
		r.End(true)
		return nil, err
	}
	return r, nil
}

// admit holds the lock while it counts, so that ranges that arrive together count once.
func (d *download) admit(r *Response, count func() (bool, error)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.fits(r, 0) && !d.resume(r) {
		if counted, err := count(); err != nil || !counted {
			r.settled = true
			return err
		}
		for _, old := range d.responses {
			old.settled = true // paid for by the download before
		}
		d.counted, d.used, d.forgiven, d.responses = true, 0, 0, nil
	}
	r.charged = r.length
	d.used += r.length
	d.responses = append(d.responses, r)
	return nil
}

// fits reports whether the download has room for r, once it has got refund bytes back.
func (d *download) fits(r *Response, refund int64) bool {
	used := d.used - refund
	return d.counted && used < d.size && used+r.length <= d.size+d.size/overlapShare
}

// resume makes room for r, if it starts within what an earlier response sent: the rest of that one did not arrive. It is
// stopped if it still runs, since a client knows that its connection is dead long before the server does.
func (d *download) resume(r *Response) bool {
	for i, old := range slices.Backward(d.responses) {
		arrived := r.start - old.start
		if arrived <= 0 || arrived > old.sent || arrived >= old.charged {
			continue
		}
		lost := min(min(old.sent, old.charged)-arrived, d.forgivable())
		refund := max(old.charged-old.sent, 0) + lost
		if d.fits(r, refund) {
			d.used, d.forgiven = d.used-refund, d.forgiven+lost
			old.settled, old.replaced = true, true
			d.responses = slices.Delete(d.responses, i, i+1)
			return true
		}
	}
	return false
}

func (d *download) forgivable() int64 { return maxForgiven*d.size - d.forgiven }

func (d *download) settle(r *Response, cut bool) {
	if r.settled {
		return
	}
	r.settled = true
	if cut {
		lost := min(r.sent, maxInTransit, d.forgivable())
		r.charged = r.sent - lost
		d.used, d.forgiven = d.used-(r.length-r.charged), d.forgiven+lost
	}
	if len(d.responses) > maxEnded {
		oldest := slices.IndexFunc(d.responses, func(other *Response) bool { return other.settled })
		d.responses = slices.Delete(d.responses, oldest, oldest+1)
	}
}

// Sending notes n more bytes before they are written, since the client may have them before the write returns.
// It returns false if the client has resumed on another connection, and this one must stop.
func (r *Response) Sending(n int) bool {
	r.download.mu.Lock()
	defer r.download.mu.Unlock()
	r.sent += int64(n)
	return !r.replaced
}

// End gives back what a response did not deliver, if it stopped short or a write failed.
func (r *Response) End(failed bool) {
	d, b := r.download, r.book
	d.mu.Lock()
	defer d.mu.Unlock()
	d.settle(r, failed || r.sent < r.length)

	b.mu.Lock()
	defer b.mu.Unlock()
	d.finished = d.users == 1 && d.used >= d.size
	if d.users--; d.users == 0 && (!d.counted || d.finished && !b.KeepFinished) {
		delete(b.downloads, r.key)
	}
}

func (b *Book) enter(key Key, now time.Time, size int64) *download {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.downloads[key]
	if d == nil || d.users == 0 && now.Sub(d.seen) >= Lifetime {
		if b.downloads == nil {
			b.downloads = map[Key]*download{}
		}
		if len(b.downloads) >= maxDownloads {
			b.forgetOldest()
		}
		d = &download{size: size}
		b.downloads[key] = d
	}
	d.seen = now
	d.users++
	return d
}

func (b *Book) forgetOldest() {
	var oldest *download
	var oldestKey Key
	for key, d := range b.downloads {
		if d.users == 0 && (oldest == nil || d.seen.Before(oldest.seen)) {
			oldest, oldestKey = d, key
		}
	}
	if oldest != nil {
		delete(b.downloads, oldestKey)
	}
}
