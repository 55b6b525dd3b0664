package doctest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// A session is the scratch folder of one block, with what stands in for the reader's addresses, paths and programs.
type session struct {
	t        *testing.T
	page     *page
	dir      string
	env      []string
	standIns map[string]string // by the manual's word
	output   string            // of the last command
}

// baseEnvironment has nothing of the developer's but Go, and a PATH on which no command can reach a cluster or a daemon.
func baseEnvironment(t *testing.T) []string {
	bin := t.TempDir()
	symlink(t, headroomProgram(t), filepath.Join(bin, "headroom"))
	for tool := range strings.FieldsSeq("base64 bash cat curl env grep install ls mkdir sed sh sleep tr wc") {
		if path, err := exec.LookPath(tool); err == nil {
			symlink(t, path, filepath.Join(bin, tool))
		}
	}
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	dirs := strings.Split(string(out), "\n")
	return []string{"PATH=" + bin + ":" + filepath.Join(dirs[0], "bin"), "GOCACHE=" + dirs[1], "GOMODCACHE=" + dirs[2],
		"GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false", "TERM=xterm"}
}

func newSession(t *testing.T, p *page, base []string) *session {
	s := &session{t: t, page: p, dir: t.TempDir(), standIns: map[string]string{}}
	s.write(".state", "")
	s.write(".config/go/telemetry/mode", "off") // or go leaves a process that writes to HOME
	s.env = append([]string{"HOME=" + s.dir, "SCRATCH=" + s.dir, "STATE=" + filepath.Join(s.dir, ".state")}, base...)
	if _, err := os.Stat("/dev/termination-log"); err == nil { // the tests run in a pod, and the file is the pod's
		s.standIns[`run --record `] = "run --termination-log unused --record "
		s.standIns[`record --dir `] = "record --termination-log unused --dir "
	}
	for i, entry := range s.env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			s.env[i] = "PATH=" + filepath.Join(s.dir, ".bin") + ":" + path
		}
	}
	return s
}

var (
	localAddress = regexp.MustCompile(`(?:localhost|127\.0\.0\.1):(\d+)`)
	foreign      = regexp.MustCompile(`://[^\s/]*|[\w.\]-]*:\d+\b`)
	absolutePath = regexp.MustCompile(`(?m)(^|[\s=>])(/\w)`)
)

// localise gives a command the fixtures that it names. It moves its local addresses to ports of the session's own and
// its absolute paths into the scratch folder, and refuses any other address.
func (s *session) localise(text string) (string, error) {
	if address := foreign.FindString(regexp.MustCompile(`(://)?`+localAddress.String()).ReplaceAllString(text, "")); address != "" {
		return "", fmt.Errorf("%q is not an address of the test's own: write localhost:PORT", address)
	}
	if err := s.provide(text); err != nil {
		return "", err
	}
	text = absolutePath.ReplaceAllString(text, "${1}"+s.dir+"${2}")
	for word, standIn := range s.standIns {
		if !strings.HasPrefix(word, ":") {
			text = regexp.MustCompile(word).ReplaceAllLiteralString(text, standIn)
		}
	}
	return localAddress.ReplaceAllStringFunc(text, func(address string) string {
		return s.address(localAddress.FindStringSubmatch(address)[1])
	}), nil
}

// taken holds the addresses of all sessions: the kernel may offer a port again before its server has started.
var taken sync.Map

// address returns what stands in for a port of the manual.
func (s *session) address(port string) string {
	for s.standIns[":"+port] == "" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		if _, used := taken.LoadOrStore(listener.Addr().String(), true); !used {
			s.standIns[":"+port] = listener.Addr().String()
		}
		listener.Close()
	}
	return s.standIns[":"+port]
}

func (s *session) write(name, text string) {
	path := filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(path, []byte(text), 0o755))
}

func (s *session) has(name string) bool {
	_, err := os.Lstat(filepath.Join(s.dir, name))
	return err == nil
}

func (s *session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func symlink(t *testing.T, target, path string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil && !os.IsExist(err) {
		t.Fatal(err)
	}
}

// These are only rewritten, and never run.
func TestACommandIsKeptToItsSession(t *testing.T) {
	s := newSession(t, &page{}, nil)
	for _, command := range []string{"curl https://metrics.example/", "curl http://localhost/", "headroom watch api:6060", "serve --listen :4001"} {
		if got, err := s.localise(command); err == nil {
			t.Errorf("%q was let through as %q", command, got)
		}
	}
	got, err := s.localise("DIR=/srv/a send http://localhost:1234/b >/c")
	if want := fmt.Sprintf("DIR=%s/srv/a send http://%s/b >%[1]s/c", s.dir, s.address("1234")); got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
