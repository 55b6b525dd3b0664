package workload

import (
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/testenv/pages"
)

var childProcess = Workload{
	Name:  "child",
	About: "80 MiB of heap beside a child process that grows to 120 MiB",
	Kind:  Rescue,
	Limit: outsideLimit,
	run:   runWithChild,
	child: runPieceKeeper,
}

// The parent sends a piece's number, followed by the piece the first time. The
// second time, the child sends the piece back on its standard error, since its
// standard output carries reports.

func runWithChild(p *process) (err error) {
	cmd := p.child(peer.Default)
	cmd.Stderr = nil
	requests, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, requests.Close(), cmd.Wait()) }()

	send := func(i int, piece []byte) error {
		_, err := requests.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(i)), piece...))
		return err
	}
	load := func(i int) ([]byte, error) {
		if err := send(i, nil); err != nil {
			return nil, err
		}
		piece := make([]byte, blobSize)
		_, err := io.ReadFull(answers, piece)
		return piece, err
	}
	return serveWhileStoring(p, send, load)
}

// runPieceKeeper stands for a helper such as git, which no Go setting reaches.
func runPieceKeeper(p *process) error {
	arena, unmap, err := pages.Map(p.scaled(outsideBytes))
	if err != nil {
		return err
	}
	defer unmap()
	var number [4]byte
	for stored := 0; err == nil; {
		if _, err = io.ReadFull(os.Stdin, number[:]); err != nil {
			break
		}
		i := int(binary.LittleEndian.Uint32(number[:]))
		if piece := arena[i*blobSize:][:blobSize]; i < stored {
			_, err = os.Stderr.Write(piece)
		} else {
			_, err = io.ReadFull(os.Stdin, piece)
			stored++
		}
	}
	if err == io.EOF {
		return nil
	}
	return err
}
