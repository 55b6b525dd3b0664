package workload

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
)

var fileWriter = Workload{
	Name:  "writer",
	About: "writes a file of four times the limit as fast as it can, so that dirty pages fill the rest",
	Kind:  Harmless,
	Limit: 192 * mib,
	run:   runFileWriter,
}

func runFileWriter(p *process) error {
	const blockSize = 256 << 10
	cache := newBlobCache(p.scaled(16 * mib))
	file, err := os.Create(filepath.Join(p.DiskDir, "export"))
	if err != nil {
		return err
	}
	defer file.Close()

	random := rand.New(rand.NewPCG(6, 0))
	blocks := p.scaled(768 * mib / blockSize)
	var block []byte
	for range blocks {
		block = make([]byte, blockSize)
		fillRandom(block, random)
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	last := make([]byte, blockSize)
	if _, err := file.ReadAt(last, int64(blocks-1)*blockSize); err != nil {
		return err
	}
	if !bytes.Equal(last, block) {
		return errors.New("the file's last block is not the last one written")
	}
	return cache.serve(1) // the cache was live throughout
}
