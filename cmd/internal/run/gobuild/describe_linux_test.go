package gobuild

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

func TestDescribe(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "go.mod", "module example.com/m\n")
	cmd := exec.Command("sh", "-c", "read line", "-test.paniconexit0")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TOOLEXEC_IMPORTPATH=net/http [net/http.test]")
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		t.Skip("no shell here")
	}
	defer cmd.Wait()
	defer input.Close()
	// Start can return before the kernel shows the new program's environment.
	for deadline := time.Now().Add(time.Minute); Describe(cmd.Process.Pid, "link") != "link net/http" && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	for name, want := range map[string]string{"compile": "compile net/http", "m.test": "test example.com/m", "a-very-long-nam": "test example.com/m", "gcc": ""} {
		if got := Describe(cmd.Process.Pid, name); got != want {
			t.Errorf("%s: %q, want %q", name, got, want)
		}
	}
}
