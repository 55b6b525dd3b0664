package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/harness"
)

// prepare builds both programs and mounts their disk. The caller must close the soak.
func prepare(seed uint64, progress io.Writer) (*soak, error) {
	if _, err := testenv.Docker(); err != nil {
		return nil, err
	}
	shareProgram, err := testenv.Build(harness.Module + "/share/cmd/headroom-share")
	if err != nil {
		return nil, err
	}
	flagProgram, err := testenv.Build(harness.Module + "/bench/soak/subject")
	if err != nil {
		return nil, err
	}
	volume, err := testenv.NewVolume(diskSize)
	if err != nil {
		return nil, err
	}
	newServer := func(name, program string, limits limits, args ...string) *server {
		recordings := filepath.Join(volume.Dir, filepath.Base(program)+"-recordings")
		return &server{tally: newTally(name, progress), serve: inDocker, limits: limits, recordings: recordings, spec: testenv.Spec{
			Command: slices.Concat([]string{"/server"}, args),
			Mounts:  map[string]string{"/server": program},
			Env:     []string{"HEADROOM_DIR=" + recordings, "GOMAXPROCS=2"}, // the limits suit that many cores' encoders and caches
			User:    fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid()),         // so that its files and descriptors can be read
			Shared:  volume.Dir, Limit: limits.usual,
		}}
	}
	s := &soak{seed: seed, progress: progress, disk: &disk{Volume: volume}}
	noise, database := newNoise(seed), filepath.Join(volume.Dir, "share.db")
	s.flags = flagClient{newServer("flag API", flagProgram, flagLimits), noise}
	s.share = &shareClient{
		server: newServer("share", shareProgram, shareLimits, "--db", database, "--listen", "127.0.0.1:0"),
		noise:  noise, secret: rand.Text(), database: database, disk: s.disk,
	}
	s.share.spec.Env = append(s.share.spec.Env, "PS_SHARED_SECRET="+s.share.secret)
	s.load = newLoad(seed, slices.Concat(s.share.streams(), s.flags.streams())...)
	return s, nil
}

func (s *soak) close() error {
	return errors.Join(s.share.stop(), s.flags.stop(), s.disk.free(), s.disk.Close())
}
