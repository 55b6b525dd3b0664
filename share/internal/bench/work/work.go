// Package work drives a real server over loopback, and checks every byte that comes back.
package work

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// A Plan is one run: Files uploads at once, as many downloads at once, and what else is asked for.
type Plan struct {
	Server  []string // the command, which is given --db and --listen
	RawBody bool     // the server takes no multipart form
	Dir     string   // empty, and on a disk
	Files   int
	Size    int64

	Litestream string // if set, its path: it runs beside the server, and the copy is restored and checked at the end
	Ranges     int    // how often the first and the last byte are fetched
	Slow       int    // how many slow downloads, and then slow uploads, go on beside a fast one of each
	Purge      bool   // delete the files, and wait for the space
}

// A Result is what a run measured. Sizes are in bytes.
type Result struct {
	Upload, Download    time.Duration
	UploadCPU           time.Duration // the server's, in the kernel too
	FirstByte, LastByte time.Duration // medians
	PeakRSS             int64
	LitestreamRSS       int64
	PeakWAL             int64
}

// Run carries out the plan.
func Run(plan Plan) (result Result, err error) {
	db := filepath.Join(plan.Dir, "store.db")
	s, err := startServer(plan, db)
	if err != nil {
		return result, err
	}
	defer s.kill()
	var replicator *process
	if plan.Litestream != "" {
		if replicator, err = startLitestream(plan, db); err != nil {
			return result, err
		}
		defer replicator.kill()
	}
	files := make([]File, plan.Files)
	for i := range files {
		files[i] = File{Seed: int64(i), Size: plan.Size}
	}
	peakWAL := watchSize(db + "-wal")
	err = s.exercise(plan, db, files, &result)
	result.PeakWAL = peakWAL()
	if err != nil {
		return result, fmt.Errorf("%w\n%s", err, s.text())
	}
	if result.PeakRSS, err = s.peakRSS(); err != nil {
		return result, err
	}
	if err := s.stop(); err != nil || replicator == nil {
		return result, err
	}
	if result.LitestreamRSS, err = replicator.peakRSS(); err != nil {
		return result, err
	}
	if err := replicator.stop(); err != nil {
		return result, err
	}
	return result, checkReplica(plan, files)
}

func (s *server) exercise(plan Plan, db string, files []File, result *Result) (err error) {
	atStart, err := s.cpu()
	if err != nil {
		return err
	}
	if result.Upload, err = atOnce(files, s.upload); err != nil {
		return err
	}
	if result.UploadCPU, err = s.cpu(); err != nil {
		return err
	}
	result.UploadCPU -= atStart
	if result.Download, err = atOnce(files, s.download); err != nil {
		return err
	}
	if plan.Ranges > 0 {
		if result.FirstByte, result.LastByte, err = s.timeEnds(&files[0], plan.Ranges); err != nil {
			return err
		}
	}
	if plan.Slow > 0 {
		if err := s.besideSlowClients(files[0], plan.Slow); err != nil {
			return err
		}
	}
	if plan.Purge {
		return s.purge(db, files)
	}
	return nil
}

func atOnce(files []File, do func(*File) error) (time.Duration, error) {
	errs, start := make([]error, len(files)), time.Now()
	var all sync.WaitGroup
	for i := range files {
		all.Go(func() { errs[i] = do(&files[i]) })
	}
	all.Wait()
	return time.Since(start), cmp.Or(errs...)
}

func (s *server) timeEnds(f *File, times int) (first, last time.Duration, err error) {
	var took [2][]time.Duration
	for range times {
		for end, offset := range []int64{0, f.Size - 1} {
			start := time.Now()
			if err := s.downloadByte(f, offset); err != nil {
				return 0, 0, err
			}
			took[end] = append(took[end], time.Since(start))
		}
	}
	slices.Sort(took[0])
	slices.Sort(took[1])
	return took[0][times/2], took[1][times/2], nil
}

// purge deletes the oldest file first, so that the others' pages must move.
func (s *server) purge(db string, files []File) error {
	for i := range files {
		if err := s.delete(&files[i]); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(15 * time.Minute); fileSize(db)+fileSize(db+"-wal") > 4<<20; time.Sleep(100 * time.Millisecond) {
		if _, err := s.peakRSS(); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errors.New("the space did not come back")
		}
	}
	return nil
}

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// watchSize returns a function that ends the watch and gives the largest size seen.
func watchSize(path string) func() int64 {
	result := make(chan int64)
	go func() {
		for peak := int64(0); ; {
			peak = max(peak, fileSize(path))
			select {
			case result <- max(peak, fileSize(path)):
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() int64 { return <-result }
}
