package memory

import (
	"os/exec"
	"testing"
	"time"
)

func TestAPauseEndsAtItsLimitWithoutItsCaller(t *testing.T) {
	cat := exec.Command("cat")
	in, _ := cat.StdinPipe()
	out, _ := cat.StdoutPipe()
	if err := cat.Start(); err != nil {
		t.Skip(err)
	}
	defer cat.Wait()
	defer cat.Process.Kill()
	const limit = 300 * time.Millisecond
	began := time.Now()
	pause, err := Stop(cat.Process.Pid, limit)
	if err != nil {
		t.Skip(err)
	}
	in.Write([]byte{1})
	if _, err := out.Read(make([]byte, 1)); err != nil || time.Since(began) < limit {
		t.Errorf("it answered after %v: %v", time.Since(began), err)
	}
	<-pause.Ended()
	if _, expired := pause.Resume(); !expired {
		t.Error("the pause does not say that it expired")
	}
}
