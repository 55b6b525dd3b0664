//go:build unix

package hostlog

import (
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/headroom/headroom/internal/config"
)

// TestMain is also the program of the tests below. Its words are steps.
func TestMain(m *testing.M) {
	steps := os.Getenv("HOSTLOG_STEPS")
	if steps == "" {
		os.Exit(m.Run())
	}
	for step := range strings.FieldsSeq(steps) {
		switch step {
		case "json":
			slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stdout, nil)))
		case "with":
			slog.SetDefault(slog.With("service", "api").WithGroup("g"))
		case "ignore":
			signal.Ignore(syscall.SIGPIPE)
		case "ours":
			l := New(nil, config.LogInfo)
			l.Info("bare")
			l.Warn("a line", slog.String("text", "two words"), slog.Int("n", 1))
			if busy := l.queue.Busy(); busy != nil {
				<-busy
			}
		case "theirs":
			slog.Info(Prefix + "bare")
			slog.Warn(Prefix+"a line", slog.String("text", "two words"), slog.Int("n", 1))
		}
	}
}

func program(steps string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "HOSTLOG_STEPS="+steps, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestOnlyTheProgramsOwnLinesDieOfABrokenPipe(t *testing.T) {
	for steps, dies := range map[string]bool{
		"ours": false, "json ours": false, "with ours": false, "ignore json ours theirs": false, "ours theirs": true, "json ours theirs": true,
	} {
		reader, writer, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		reader.Close()
		cmd := program(steps)
		cmd.Stdout, cmd.Stderr = writer, writer
		if err := cmd.Run(); (err != nil) != dies || dies && !strings.Contains(err.Error(), "broken pipe") {
			t.Errorf("%s: %v", steps, err)
		}
		writer.Close()
	}
}

func TestLinesLookAsTheDefaultHandlersDo(t *testing.T) {
	for _, steps := range []string{"ours theirs", "with ours theirs"} {
		out, err := program(steps).CombinedOutput()
		var lines []string
		for line := range strings.Lines(string(out)) {
			lines = append(lines, line[len("2006/01/02 15:04:05"):])
		}
		if err != nil || len(lines) != 4 || lines[0] != lines[2] || lines[1] != lines[3] {
			t.Errorf("%s: %v:\n%s", steps, err, out)
		}
	}
}
