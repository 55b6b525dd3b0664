package workload

import "github.com/headroom/headroom/internal/testenv/pages"

var mappedArena = Workload{
	Name:  "mmap",
	About: "80 MiB of heap beside an anonymous mapping that fills to 120 MiB",
	Kind:  Rescue,
	Limit: outsideLimit,
	run:   runMappedArena,
}

func runMappedArena(p *process) error {
	arena, unmap, err := pages.Map(p.scaled(outsideBytes))
	if err != nil {
		return err
	}
	defer unmap()
	store := func(i int, piece []byte) error {
		copy(arena[i*blobSize:], piece)
		return nil
	}
	load := func(i int) ([]byte, error) { return arena[i*blobSize:][:blobSize], nil }
	return serveWhileStoring(p, store, load)
}
