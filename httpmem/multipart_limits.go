package httpmem

import (
	"cmp"
	"fmt"
	"math"

	"github.com/headroom/headroom/internal/bytesize"
)

// UploadLimits bounds one request to [ReadUpload]. A limit that is zero takes its default, and one that is negative
// is an error. A request has at most Files + Fields parts, each with about 8 KiB of headers at most.
type UploadLimits struct {
	// Files is the number of files. The default is 1.
	Files int
	// FileBytes is the size of each file. The default is TotalBytes if that is set, and otherwise 32 MiB.
	// Use [math.MaxInt64] for no limit.
	FileBytes int64
	// Fields is the number of other parts, including file inputs that were left empty. The default is 1,000.
	Fields int
	// FieldBytes is the size of all the fields' names and values together, which are held in memory.
	// The default is 1 MiB.
	FieldBytes int64
	// TotalBytes is the size of the body as sent. The default is what the other limits add up to, with room for the
	// headers. A request that declares a greater length is refused before any of it is read.
	TotalBytes int64
}

func (l UploadLimits) withDefaults() (UploadLimits, error) {
	if min(int64(l.Files), l.FileBytes, int64(l.Fields), l.FieldBytes, l.TotalBytes) < 0 {
		return l, fmt.Errorf("httpmem: UploadLimits%+v has a negative limit: use 0 for the default", l)
	}
	l.Files = cmp.Or(l.Files, 1)
	l.FileBytes = cmp.Or(l.FileBytes, l.TotalBytes, 32<<20)
	l.Fields = cmp.Or(l.Fields, 1000)
	l.FieldBytes = cmp.Or(l.FieldBytes, 1<<20)
	l.TotalBytes = cmp.Or(l.TotalBytes, l.sum())
	return l, nil
}

// sum adds the limits up in floating point, since any of them may be the largest integer.
func (l UploadLimits) sum() int64 {
	const usualHeaders = 1 << 10
	files, fields := float64(l.Files), float64(l.Fields)
	sum := files*float64(l.FileBytes) + float64(l.FieldBytes) + (files+fields)*usualHeaders + 2*uploadFraming
	if sum >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(sum)
}

func (l UploadLimits) tooManyFiles() error {
	return largeUpload("there are more files than the limit of %d: send fewer, or raise UploadLimits.Files", l.Files)
}

func (l UploadLimits) fileTooLarge(name string) error {
	return largeUpload("the file %.64q exceeds %s: send a smaller one, or raise UploadLimits.FileBytes", name, bytesize.Format(l.FileBytes))
}

func (l UploadLimits) tooManyFields() error {
	return largeUpload("there are more fields than the limit of %d: send fewer, or raise UploadLimits.Fields", l.Fields)
}

func (l UploadLimits) fieldsTooLarge(name string) error {
	return largeUpload("the fields exceed %s at %.64q: send it as a file, with a filename, or raise UploadLimits.FieldBytes",
		bytesize.Format(l.FieldBytes), name)
}

func (l UploadLimits) bodyTooLarge() error {
	if l.TotalBytes == l.sum() { // the default, which is no figure that the user chose
		return largeUpload("the body is too large for %d file(s) of %s: send less, or raise UploadLimits.FileBytes or Files",
			l.Files, bytesize.Format(l.FileBytes))
	}
	return largeUpload("the body exceeds %s: send less, or raise UploadLimits.TotalBytes", bytesize.Format(l.TotalBytes))
}
