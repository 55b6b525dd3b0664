package doctest

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
	"github.com/headroom/headroom/internal/testenv/fleettest"
)

const evidence = "cmd/internal/doctor/diagnose/testdata/"

// The files that commands may name: copies, and texts.
var (
	copies = map[string]string{
		"app.log": evidence + "cases/02/app.log", "describe.txt": evidence + "cases/02/describe.txt",
		"heap.pb.gz": evidence + "cases/04/heap.pb.gz",
	}
	texts = map[string]string{
		"report.pdf": "a report", "film.mp4": "a film", "video.mp4": "a video", "sample.csv": "a,b\n", "token": "a-token",
		"secret.txt": "a long phrase",
		"replay.sh":  "#!/bin/sh\nheadroom load --json --duration 300ms \"http://$SERVE/search\"\n",
	}
)

// The programs that they may name. app imports auto, and plain does not.
var programs = map[string]string{"app": "app", "server": "plain", "import": "plain", "job": "plain"}

// provide makes the files and programs that text names.
func (s *session) provide(text string) error {
	for _, name := range all(`([\w.]+)`, text) {
		if s.has(name) {
			continue
		}
		if from, ok := copies[name]; ok {
			data, err := os.ReadFile(filepath.Join(root, from))
			s.check(err)
			s.write(name, string(data))
		} else if content, ok := texts[name]; ok {
			s.write(name, content)
		} else if program, ok := programs[name]; ok && strings.Contains(text, "./"+name) {
			symlink(s.t, testenv.MustBuild(s.t, "./testdata/"+program), filepath.Join(s.dir, name))
		}
		for _, b := range s.page.blocks {
			if b.marker == "file" && b.argument == name {
				s.write(name, "") // it may name itself
				content, err := s.localise(b.text)
				if err != nil {
					return fmt.Errorf("%v: %w", b, err)
				}
				s.write(name, content)
			}
		}
	}
	return nil
}

// background starts a command that lasts as long as the session, and returns what it prints once it is ready.
func (s *session) background(command, ready string) string {
	command, err := s.localise(command)
	s.check(err)
	p := s.start(command, "", &rule{})
	if p.await(func() bool { return matches(ready, p.text()) }); !matches(ready, p.text()) {
		s.t.Fatalf("%s did not start:\n%s", command, p.text())
	}
	return p.text()
}

// limitOf256MiB stands in for a container.
func limitOf256MiB(s *session) { s.env = append(s.env, "HEADROOM_LIMIT=256MiB") }

// serverPorts tells ./server where the manual's 8080 and 6060 are.
func serverPorts(s *session) {
	s.env = append(s.env, "SERVE="+s.address("8080"), "SERVE_DEBUG="+s.address("6060"))
}

// runningServer is process 4242. Its name is new, so that --name can find no other.
func runningServer(s *session) {
	if s.standIns[`\b4242\b`] != "" {
		return
	}
	serverPorts(s)
	name := fmt.Sprint("server", rand.N(int(1e9)))
	symlink(s.t, testenv.MustBuild(s.t, "./testdata/plain"), filepath.Join(s.dir, name))
	s.standIns[`\b4242\b`] = all(`serving as (\d+)\n`, s.background("./"+name, `serving as \d+\n`))[0]
	s.standIns[`--name server\b`] = "--name " + name
}

// leakingShop is process 4242, for headroom heap.
func leakingShop(s *session) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		s.t.Skip("a process is read only on amd64 and arm64")
	}
	if s.standIns[`\b4242\b`] != "" {
		return
	}
	symlink(s.t, testenv.MustBuild(s.t, module+"/cmd/headroom/testdata/heap/shop"), filepath.Join(s.dir, "shop"))
	printed := s.background(`(echo 20000; sleep 600) | SECRET=a-token ./shop & echo "as $!"; wait`, `(?s)as \d+\n.*done|done.*as \d+\n`)
	s.standIns[`\b4242\b`] = all(`as (\d+)\n`, printed)[0]
}

func governedServer(s *session) {
	serverPorts(s)
	s.background("./app serve", "serving")
}

// recordingOfALeak unpacks a recording that the kernel ended, into the folders that the manual names.
func recordingOfALeak(s *session) {
	file, err := os.Open(filepath.Join(root, evidence, "recordings/leak.tar.gz"))
	s.check(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	s.check(err)
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if err == io.EOF {
			return
		}
		s.check(err)
		data, err := io.ReadAll(archive)
		s.check(err)
		if entry.Typeflag == tar.TypeReg {
			s.write(path.Join("var/lib/headroom", entry.Name), string(data))
			s.write(path.Join("var/lib/app/headroom", entry.Name), string(data))
		}
	}
}

// logOfALeak stands in for kubectl logs.
func logOfALeak(s *session) {
	s.write(".bin/kubectl", fmt.Sprintf("#!/bin/sh\ncat '%s'\n", filepath.Join(root, evidence, "recordings/leak.log")))
}

// scratchMachine has a machine's folders, and a sudo that adds no rights.
func scratchMachine(s *session) {
	s.write(".bin/sudo", "#!/bin/sh\nexec \"$@\"\n")
	s.write("headroom-share", "a program")
	symlink(s.t, filepath.Join(root, "deploy"), filepath.Join(s.dir, "deploy"))
	for _, dir := range []string{"usr/local/bin", "etc/systemd/system"} {
		s.check(os.MkdirAll(filepath.Join(s.dir, dir), 0o755))
	}
}

// prometheus is a real one, with four days of one pod.
func prometheus(s *session) {
	if s.has("tsdb") {
		return
	}
	fleet, dir := fleettest.Fleet{End: time.Now().Truncate(time.Minute), Span: 96 * time.Hour, Interval: 2 * time.Minute}, filepath.Join(s.dir, "tsdb")
	fleet.AddPod(fleettest.Pod{Namespace: "shop", Name: "db-0", Container: "app", OwnerKind: "StatefulSet", OwnerName: "db",
		Request: 512, Limit: 1024, WorkingSet: fleettest.Constant(200), From: time.Hour})
	s.check(os.Mkdir(dir, 0o755))
	s.check(fleet.Backfill(s.t.Context(), dir, 162*time.Hour, nil))
	url, stop, err := fleettest.Serve(s.t.Context(), dir)
	s.check(err)
	s.t.Cleanup(stop)
	s.standIns[":9090"] = strings.TrimPrefix(url, "http://")
}

const shareIsUp = `(?i)listening`

func shareInstalled(s *session) {
	symlink(s.t, testenv.MustBuild(s.t, module+"/share/cmd/headroom-share"), filepath.Join(s.dir, ".bin/headroom-share"))
	s.env = append(s.env, "PS_SHARED_SECRET=a long phrase", "TOKEN=a long phrase")
}

func runningShare(s *session) {
	if !s.has("data") {
		shareInstalled(s)
		s.background("headroom-share --listen localhost:4001", shareIsUp)
	}
}

// lastUpload puts the ID that the server gave in place of the page's.
func lastUpload(s *session) {
	s.standIns["xgxRuUh9o2"] = strings.Join(all(`"id":"(\w+)"`, s.output), "")
	s.check(os.Remove(filepath.Join(s.dir, "report.pdf")))
}

// picoShareDatabase was made by old.sql, in share/cmd/headroom-share/testdata/import.
func picoShareDatabase(s *session) {
	shareInstalled(s)
	data, err := os.ReadFile("testdata/picoshare.db")
	s.check(err)
	s.write("data/store.db", string(data))
}

// litestream is the one that share/internal/litestream/install.sh builds.
func litestream(s *session) {
	shareInstalled(s)
	program := os.Getenv("HEADROOM_TEST_LITESTREAM")
	if program == "" {
		cache, err := os.UserCacheDir()
		s.check(err)
		version := all(`Version = "(.+)"`, read(s.t, "share/internal/litestream/litestream.go"))[0]
		program = filepath.Join(cache, "headroom-rig", "litestream-"+version)
	}
	symlink(s.t, program, filepath.Join(s.dir, ".bin/litestream"))
}

// replica has Litestream send a new database, and then stop.
func replica(s *session) {
	litestream(s)
	s.check(s.run(step{command: "litestream replicate -config litestream.yml -exec 'headroom-share --db /data/share.db --listen localhost:4001'"},
		&rule{endless: true, prints: shareIsUp, makes: replicated}))
}

const replicated = "backup/share/ltx/0/*.ltx"
