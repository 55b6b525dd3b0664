package record

import (
	"os"
	"testing"

	"github.com/headroom/headroom/internal/kernel"
)

func TestOnlyWhatARunningCaptureTookIsBorrowed(t *testing.T) {
	self, err := kernel.System.Self().OpenStatm()
	if err != nil {
		t.Skip(err)
	}
	defer self.Close()
	r := &run{inspection: &inspection{self: self}}
	if got := r.borrowed(os.Getpid()); got != 0 {
		t.Errorf("with no capture, got %d", got)
	}
	before := self.Anonymous() / 4
	r.inspection.pause.before.Store(&room{own: before})
	if got := r.borrowed(os.Getpid()); got < before {
		t.Errorf("got %d, after a rise from %d to %d", got, before, self.Anonymous())
	}
}
