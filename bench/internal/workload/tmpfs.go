package workload

import (
	"os"
	"path/filepath"
)

var tmpfsSpool = Workload{
	Name:  "tmpfs",
	About: "80 MiB of heap beside a spool file on tmpfs that grows to 120 MiB",
	Kind:  Rescue,
	Limit: outsideLimit,
	run:   runTmpfsSpool,
}

func runTmpfsSpool(p *process) error {
	spool, err := os.Create(filepath.Join(p.TmpfsDir, "spool"))
	if err != nil {
		return err
	}
	defer spool.Close()
	store := func(i int, piece []byte) error {
		_, err := spool.WriteAt(piece, int64(i)*blobSize)
		return err
	}
	load := func(i int) ([]byte, error) {
		piece := make([]byte, blobSize)
		_, err := spool.ReadAt(piece, int64(i)*blobSize)
		return piece, err
	}
	return serveWhileStoring(p, store, load)
}
