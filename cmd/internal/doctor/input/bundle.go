package input

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func isZip(start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) }

func isTar(start []byte) bool {
	return len(start) >= 263 && string(start[257:262]) == "ustar" && bytes.IndexByte(start[:263], 0) >= 0
}

// entryName names an entry as if the bundle were a folder. Windows' own zips may have backslashes.
func entryName(bundle, entry string) string {
	const longest = 512
	entry = entry[max(0, len(entry)-longest):]
	return bundle + path.Clean("/"+strings.ReplaceAll(entry, `\`, "/"))
}

// tar reads entries as they come, since it cannot seek, and then puts their facts in order.
func (in *reader) tar(name string, r io.Reader, depth int) error {
	defer in.facts.SortFrom(in.facts.Mark())
	archive := tar.NewReader(r)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if in.entries++; in.entries > MaxEntries {
			return errEntries
		}
		entry := entryName(name, header.Name)
		switch {
		case isSparse(header):
			in.content(entry, in.unpacking(archive), depth+1)
		case header.Typeflag == tar.TypeReg && !isJunk(entry[len(name):]):
			in.content(entry, &meter{in: in, r: archive, count: new(int64)}, depth+1)
		}
	}
}

// isSparse reports whether an entry has holes, which grow as compressed data does.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// heldZip reads a zip from a stream. Its index is at its end, so all of it must be held.
func (in *reader) heldZip(name string, r io.Reader, depth int) error {
	whole, err := io.ReadAll(io.LimitReader(r, MaxHeldZip+1))
	if err != nil {
		return err
	}
	if len(whole) > MaxHeldZip {
		return fmt.Errorf("a zip of more than %d MiB must be given as a file of its own", MaxHeldZip>>20)
	}
	return in.zip(name, bytes.NewReader(whole), int64(len(whole)), depth)
}

func (in *reader) zip(name string, r io.ReaderAt, size int64, depth int) error {
	index := &zipIndex{r: r, left: MaxEntries * 400}
	archive, err := zip.NewReader(index, size)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("it is cut off or damaged")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	index.done = true
	if in.entries += len(archive.File); in.entries > MaxEntries {
		return errEntries
	}
	in.budget.packed = max(in.budget.packed, size)

	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return evidence.CompareNames(a.Name, b.Name) })
	for _, file := range archive.File {
		if err := in.halted(); err != nil {
			return err
		}
		entry := entryName(name, file.Name)
		if file.Mode().IsRegular() && !isJunk(entry[len(name):]) {
			if err := in.zipEntry(entry, file, depth); err != nil {
				in.skip(entry, err)
			}
		}
	}
	return nil
}

func (in *reader) zipEntry(name string, file *zip.File, depth int) error {
	const encrypted = 1
	if file.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	if file.UncompressedSize64 > MaxUnpacked {
		return errUnpacked
	}
	r, err := file.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	in.content(name, in.unpacking(r), depth+1)
	return nil
}

// A zipIndex bounds the reading of a zip's index, all of which archive/zip keeps in memory.
type zipIndex struct {
	r    io.ReaderAt
	left int
	done bool
}

func (b *zipIndex) ReadAt(p []byte, offset int64) (int, error) {
	if !b.done {
		if b.left -= len(p); b.left < 0 {
			return 0, errEntries
		}
	}
	return b.r.ReadAt(p, offset)
}
