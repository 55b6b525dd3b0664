package evidence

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
)

func bundleIsZip(start []byte) bool { return bytes.HasPrefix(start, []byte("PK\x03\x04")) }

func bundleIsTar(start []byte) bool {
	return len(start) >= 263 && string(start[257:262]) == "ustar" && bytes.IndexByte(start[:263], 0) >= 0
}

// bundleEntryName names an entry as if the bundle were a folder. Windows' own zips may have backslashes.
func bundleEntryName(bundle, entry string) string {
	const longest = 512
	entry = entry[max(0, len(entry)-longest):]
	return bundle + path.Clean("/"+strings.ReplaceAll(entry, `\`, "/"))
}

// tar reads entries as they come, since it cannot seek, and then puts their facts in order.
func (in *input) tar(name string, r io.Reader, depth int) error {
	defer in.facts.orderFrom(in.facts.lengths())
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
			return errInputEntries
		}
		entry := bundleEntryName(name, header.Name)
		switch {
		case bundleIsSparse(header):
			in.content(entry, in.unpacking(archive), depth+1)
		case header.Typeflag == tar.TypeReg && !inputLitter(entry[len(name):]):
			in.content(entry, &inputMeter{in: in, r: archive, count: new(int64)}, depth+1)
		}
	}
}

// bundleIsSparse reports whether an entry has holes, which grow as compressed data does.
func bundleIsSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return header.Typeflag == tar.TypeGNUSparse
}

// heldZip reads a zip from a stream. Its index is at its end, so all of it must be held.
func (in *input) heldZip(name string, r io.Reader, depth int) error {
	whole, err := io.ReadAll(io.LimitReader(r, MaxHeldZip+1))
	if err != nil {
		return err
	}
	if len(whole) > MaxHeldZip {
		return fmt.Errorf("a zip of more than %d MiB must be given as a file of its own", MaxHeldZip>>20)
	}
	return in.zip(name, bytes.NewReader(whole), int64(len(whole)), depth)
}

func (in *input) zip(name string, r io.ReaderAt, size int64, depth int) error {
	index := &bundleIndex{r: r, left: MaxEntries * 400}
	archive, err := zip.NewReader(index, size)
	if errors.Is(err, zip.ErrFormat) {
		return errors.New("it is cut off or damaged")
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return err
	}
	index.done = true
	if in.entries += len(archive.File); in.entries > MaxEntries {
		return errInputEntries
	}
	in.budget.packed = max(in.budget.packed, size)

	slices.SortStableFunc(archive.File, func(a, b *zip.File) int { return orderNatural(a.Name, b.Name) })
	for _, file := range archive.File {
		if err := in.halted(); err != nil {
			return err
		}
		entry := bundleEntryName(name, file.Name)
		if file.Mode().IsRegular() && !inputLitter(entry[len(name):]) {
			if err := in.zipEntry(entry, file, depth); err != nil {
				in.skip(entry, err)
			}
		}
	}
	return nil
}

func (in *input) zipEntry(name string, file *zip.File, depth int) error {
	const encrypted = 1
	if file.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	if file.UncompressedSize64 > MaxUnpacked {
		return errInputUnpacked
	}
	r, err := file.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	in.content(name, in.unpacking(r), depth+1)
	return nil
}

// A bundleIndex bounds the reading of a zip's index, all of which archive/zip keeps in memory.
type bundleIndex struct {
	r    io.ReaderAt
	left int
	done bool
}

func (b *bundleIndex) ReadAt(p []byte, offset int64) (int, error) {
	if !b.done {
		if b.left -= len(p); b.left < 0 {
			return 0, errInputEntries
		}
	}
	return b.r.ReadAt(p, offset)
}
