package work

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/headroom/headroom/bench/internal/peer"
	"github.com/headroom/headroom/internal/recording"
	"github.com/headroom/headroom/recorder"
)

const recorded = "recorder"

var recordedFlagAPI = Workload{
	Name:  "recorded",
	About: "the flag API behind httpcompress and under the governor, with and without the recorder",
	Limit: 256 * mib, Runs: 3,
	Length: 10 * time.Second, FullLength: time.Minute,
	Peers:   []Peer{governor, {Name: recorded, manager: peer.Headroom}},
	Columns: flagAPI.Columns,
	Drive:   evaluateFlags, run: serveRecordedFlags,
}

func serveRecordedFlags(p *process) error {
	recordIt, dir := p.Peer == recorded, filepath.Join(filepath.Dir(p.Socket), "recording")
	p.Peer = compressing
	if !recordIt {
		return serveFlags(p)
	}
	stop, err := recorder.Start(recorder.Options{Dir: dir})
	if err == nil {
		err = serveFlags(p)
	}
	stop()
	if runs, _ := recording.Runs(dir); err == nil && (len(runs) != 1 || runs[0].Lasted == 0) {
		err = errors.New("the recorder recorded nothing")
	}
	return err
}
