// Package ration decides which responses make up one download.
//
// Counting requests would spend a file's download limit on every range and every resumption, and counting only some
// would let ranges bypass it. So a counted download buys its client the file's size in bytes, in any number of responses.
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
	maxDownloads = 4096
)

// A Key names a client and the file that it downloads.
type Key struct{ File, Client string }

// A Book holds the downloads that are unfinished. The zero value is ready for use.
type Book struct {
	mu        sync.Mutex
	downloads map[Key]*download
}

type download struct {
	seen  time.Time // guarded by the book
	users int       // the same

	mu       sync.Mutex
	size     int64
	counted  bool
	used     int64 // bytes sent, or promised to a running response
	forgiven int64 // bytes that were sent and not charged; at most size
	running  []*Response
}

// A Response is the sending of some of a file's bytes.
type Response struct {
	book          *Book
	key           Key
	download      *download
	start, length int64
	sent          int64
	settled       bool
	replaced      bool
}

// Unfinished reports whether the client has a download of the file that it may continue.
func (b *Book) Unfinished(key Key, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := b.downloads[key]
	return d != nil && now.Sub(d.seen) < Lifetime
}

// Begin starts a response of length bytes from start. Unless that continues a download, it first calls count, and
// fails with its error. The caller must call [Response.End].
func (b *Book) Begin(key Key, now time.Time, size, start, length int64, count func() error) (*Response, error) {
	d := b.enter(key, now, size)
	r := &Response{book: b, key: key, download: d, start: start, length: length}
	if err := d.admit(r, count); err != nil {
		r.settled = true
		r.End(true)
		return nil, err
	}
	return r, nil
}

// admit holds the lock while it counts, so that ranges that arrive together count once.
func (d *download) admit(r *Response, count func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.fits(r) {
		d.replaceDead(r)
	}
	if !d.fits(r) {
		if err := count(); err != nil {
			return err
		}
		for _, old := range d.running {
			old.settled = true // paid for by the download before
		}
		d.counted, d.used, d.forgiven, d.running = true, 0, 0, nil
	}
	d.used += r.length
	d.running = append(d.running, r)
	return nil
}

func (d *download) fits(r *Response) bool {
	return d.counted && d.used < d.size && d.used+r.length <= d.size+d.size/overlapShare
}

// replaceDead ends a response that r resumes. A client knows that its connection is dead long before the server does.
func (d *download) replaceDead(r *Response) {
	for _, old := range d.running {
		if old.start < r.start && r.start <= old.start+old.sent && old.sent < old.length {
			old.replaced = true
			d.settle(old, true)
			return
		}
	}
}

func (d *download) settle(r *Response, cut bool) {
	if r.settled {
		return
	}
	r.settled = true
	d.running = slices.DeleteFunc(d.running, func(other *Response) bool { return other == r })
	if cut {
		lost := min(r.sent, maxInTransit, d.size-d.forgiven)
		d.forgiven += lost
		d.used -= r.length - r.sent + lost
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
	if d.users--; d.users == 0 && (!d.counted || d.used >= d.size) {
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
