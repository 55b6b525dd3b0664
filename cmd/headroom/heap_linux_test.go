package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

const plantedSecret = "hunter2xyzzy"

// A shop is a running testdata/heap/shop.
type shop struct {
	pid     string
	orders  io.WriteCloser
	answers *bufio.Scanner
}

func startShop(t *testing.T, ldflags string, wrapper ...string) *shop {
	t.Helper()
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("a process is read only on amd64 and arm64")
	}
	testenv.NeedGo(t)
	program, err := testenv.Program{Package: "./testdata/heap/shop", LDFlags: ldflags}.Build()
	if err != nil {
		t.Fatal(err)
	}
	args := append(wrapper, program, plantedSecret)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{"SECRET=" + plantedSecret, "GOMEMLIMIT=700MiB", "GOGC=90"}
	orders, _ := cmd.StdinPipe()
	answers, _ := cmd.StdoutPipe()
	s := &shop{pid: strconv.Itoa(startWatched(t, cmd).Process.Pid), orders: orders, answers: bufio.NewScanner(answers)}
	s.serve(t, 8000)
	return s
}

func (s *shop) serve(t *testing.T, requests int) {
	t.Helper()
	if fmt.Fprintln(s.orders, requests); !s.answers.Scan() {
		t.Fatal("the shop has ended")
	}
}

// call runs a command in this process, which as the shop's parent may read it under Yama too. It returns both streams.
func call(t *testing.T, status int, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&out)
	root.SetErr(&out)
	if got := execute(root); got != status {
		t.Fatalf("%q: exit status %d, want %d\n%s", args, got, status, &out)
	}
	return out.String()
}

// expectNoSecret looks in a text, and in every file below dir.
func expectNoSecret(t *testing.T, text, dir string) {
	t.Helper()
	contents := map[string][]byte{"the output": []byte(text)}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents[path], err = os.ReadFile(path)
		if zip, notZip := gzip.NewReader(bytes.NewReader(contents[path])); notZip == nil {
			contents[path], err = io.ReadAll(zip)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	start := []byte(plantedSecret[:6])
	for name, content := range contents {
		for _, form := range []string{string(start), hex.EncodeToString(start), base64.StdEncoding.EncodeToString(start)} {
			if bytes.Contains(content, []byte(form)) {
				t.Errorf("%s has the secret, as %q", name, form)
			}
		}
	}
}

func TestHeapNamesTheHolderAndKeepsSecretsInEveryFormat(t *testing.T) {
	for name, ldflags := range map[string]string{"DWARF": "", "stripped": "-s -w"} {
		t.Run(name, func(t *testing.T) {
			s, dir := startShop(t, ldflags), t.TempDir()
			before, page, profile := filepath.Join(dir, "before.json"), filepath.Join(dir, "heap.html"), filepath.Join(dir, "heap.pprof")

			text := call(t, 0, "heap", "--html", page, "--pprof", profile, s.pid)
			expectInOrder(t, text, `(?s)^[\d.]+ MiB, \d+% of the live heap, is held by.*?store\.byToken`, `Added at +shop/main.go:27`,
				`Allocated +shop/main.go:40`, `children`, `Fix +Call the cancel`, `chan send at shop/main.go:59`, `wrote .*heap.pprof`)
			if html, _ := os.ReadFile(page); !bytes.Contains(html, []byte("store.byToken")) || !bytes.Contains(html, []byte(`"By site"`)) {
				t.Error("the page lacks the holder, or the graph by site")
			}
			expectNoSecret(t, text, dir)

			saved := call(t, 0, "heap", "--json", s.pid)
			expectContract(t, saved)
			if err := os.WriteFile(before, []byte(saved), 0o600); err != nil {
				t.Fatal(err)
			}
			expectInOrder(t, call(t, 0, "heap", "--stop", s.pid), `store\.byToken`, `paused for`)
			s.serve(t, 4000)
			grown := call(t, 0, "heap", "--since", before, "--html", page, "--pprof", profile, s.pid) // over the earlier files
			expectInOrder(t, grown, `(?s)^\+[45][\d.]* MiB, \d+% of the growth, is held by.*?store\.byToken`, `\+20 +chan send`)
			expectNoSecret(t, grown+call(t, 0, "heap", "--json", "--since", before, s.pid), dir)
		})
	}
}

func expectContract(t *testing.T, text string) {
	t.Helper()
	var report map[string]any
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	first := func(list any) map[string]any { return list.([]any)[0].(map[string]any) }
	for want, object := range map[string]map[string]any{
		"go_version goroutines holders live_bytes notes objects paused_seconds sites": report,
		"allocated_at bytes count location objects path root type unit":               first(report["holders"]),
		"bytes file function line":                    first(report["sites"]),
		"count created_by location stack_bytes state": first(report["goroutines"]),
	} {
		delete(object, "name") // which only a stripped build has
		if got := strings.Join(slices.Sorted(maps.Keys(object)), " "); got != want {
			t.Errorf("the fields are %s, want %s", got, want)
		}
	}
}

func TestHeapRefusesBeforeItReads(t *testing.T) {
	dir := t.TempDir()
	log, fresh := filepath.Join(dir, "app.log"), filepath.Join(dir, "new")
	if err := os.WriteFile(log, []byte("a log"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"give one PID":                 {},
		`"server" is not a PID`:        {"server"},
		"is not a profile of headroom": {"--pprof", log, "4194305"},
		"is not a page of headroom":    {"--html", log, "4194305"},
		"would both write":             {"--html", fresh, "--pprof", fresh, "4194305"},
		"--json and --html":            {"--json", "--html", "-", "4194305"},
		"line 1 is not JSON":           {"--since", log, "4194305"},
	} {
		expectInOrder(t, call(t, 2, append([]string{"heap"}, args...)...), want)
	}
	expectInOrder(t, call(t, 1, "heap", "4194305"), `no such process|not supported`)
}

func TestHeapFindsTheProgramBehindAWrapper(t *testing.T) {
	script := startShop(t, "", "sh", "-c", `"$0"; true`)
	defer script.orders.Close()
	expectInOrder(t, call(t, 1, "heap", script.pid), `not a Go program.* is process \d+`)

	headroom := testenv.MustBuild(t, ".")
	run := startShop(t, "", headroom, "run", "--")
	defer run.orders.Close()
	expectInOrder(t, call(t, 0, "heap", run.pid), `is headroom run`, `store\.byToken`)
	expectInOrder(t, call(t, 0, "limits", "--pid", run.pid), `is headroom run`, `GOGC +90`)
	expectInOrder(t, call(t, 0, "watch", "--count", "1", run.pid), `is headroom run`, `goroutines=4\d`)
	expectInOrder(t, call(t, 0, "doctor", "--interval", "1ms", "--pid", run.pid), `is headroom run`)
	expectInOrder(t, call(t, 1, "heap", "--stop", run.pid), `own PID`)
}

func TestAPIDAloneGivesTheRuntime(t *testing.T) {
	s, dir := startShop(t, "-s -w"), t.TempDir()
	text := call(t, 0, "limits", "--pid", s.pid)
	expectInOrder(t, text, `PID `+s.pid, `live heap +[\d.]+ MiB`, `GOMEMLIMIT +700 MiB`, `GOGC +90`)
	watched := call(t, 0, "watch", "--count", "1", s.pid)
	expectInOrder(t, watched, ` heap=[\d.]+MiB live=[\d.]+MiB`)

	page := filepath.Join(dir, "doctor.html")
	diagnosed := call(t, 0, "doctor", "--interval", "1ms", "--html", page, "--pid", s.pid)
	expectInOrder(t, diagnosed, `no collection ran between`, `Go runtime`)
	html, _ := os.ReadFile(page)
	expectInOrder(t, string(html), `"In use"`, `main\.decode`, `"Goroutines"`, `main\.audit`)

	// The shop ends with its input, and the recording with the shop.
	box := filepath.Join(dir, "box")
	go func() {
		defer s.orders.Close()
		for range 300 {
			if profiles, _ := filepath.Glob(filepath.Join(box, "*", "[hg]*-*.pb.gz")); len(profiles) >= 4 {
				return
			}
			fmt.Fprintln(s.orders, 500)
			s.answers.Scan()
			time.Sleep(50 * time.Millisecond)
		}
	}()
	recorded := call(t, 0, "record", "--once", "--limit", "64MiB", "--termination-log", filepath.Join(dir, "none"), "--dir", box, s.pid)
	call(t, 0, "doctor", "--html", page, box)
	html, _ = os.ReadFile(page)
	expectInOrder(t, string(html), `"In use"`, `main\.decode`, `"Goroutines"`, `main\.audit`)
	expectNoSecret(t, text+watched+diagnosed+recorded, dir)
}

func TestAProcessThatIsNotGoIsToldOfOnce(t *testing.T) {
	pid := strconv.Itoa(startWatched(t, exec.Command("sleep", "60")).Process.Pid)
	for _, args := range [][]string{
		{"watch", "--count", "3", "--interval", "10ms", pid}, {"doctor", "--interval", "1ms", "--pid", pid}, {"limits", "--pid", pid},
	} {
		text := strings.Join(strings.Fields(call(t, 0, args...)), " ")
		if strings.Count(text, "not a Go program")+strings.Count(text, "not supported") != 1 {
			t.Errorf("%s: %s", args[0], text)
		}
	}
}
