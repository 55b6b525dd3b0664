//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// A running is the real program, on a port of its own choice.
type running struct {
	*exec.Cmd
	address string
	log     *bufio.Scanner
}

func startServer(t *testing.T, folder string) running {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "headroom-share", "-vacuum", "-db", filepath.Join(folder, "new", "store.db"), "--listen", "127.0.0.1:0", "--drain", "1h")
	cmd.Env = append(os.Environ(), "PS_SHARED_SECRET=secret", "PS_SHARED_SECRET_FILE=", "PS_BEHIND_PROXY=")
	stderr, err := cmd.StderrPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cmd.Wait() })
	s := running{Cmd: cmd, log: bufio.NewScanner(stderr)}
	s.address = s.awaitLog(t, `listening url=http://(\S+)`)[1]
	return s
}

func (s running) awaitLog(t *testing.T, pattern string) []string {
	t.Helper()
	for s.log.Scan() {
		t.Log(s.log.Text())
		if match := regexp.MustCompile(pattern).FindStringSubmatch(s.log.Text()); match != nil {
			return match
		}
	}
	t.Fatalf("the server ended without logging %s", pattern)
	return nil
}

const smallForm = "--EDGE\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\r\ncontent\r\n--EDGE--\r\n"

// beginUpload returns once the server is waiting for the body.
func (s running) beginUpload(t *testing.T) (net.Conn, *bufio.Reader) {
	t.Helper()
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /api/entry?lifetime=1d HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer secret\r\nExpect: 100-continue\r\n"+
		"Content-Type: multipart/form-data; boundary=EDGE\r\nContent-Length: %d\r\n\r\n", len(smallForm))
	answers := bufio.NewReader(conn)
	if response, err := http.ReadResponse(answers, nil); err != nil || response.StatusCode != http.StatusContinue {
		t.Fatalf("got %v, %v; want 100 Continue", response, err)
	}
	return conn, answers
}

func bodyOf(response *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestSIGTERMDrainsAndASecondCutsOff(t *testing.T) {
	folder := t.TempDir()
	s := startServer(t, folder)
	conn, answers := s.beginUpload(t)
	s.beginUpload(t) // never sent

	s.Process.Signal(syscall.SIGTERM)
	s.awaitLog(t, "draining")
	io.WriteString(conn, smallForm)
	answer := bodyOf(http.ReadResponse(answers, nil))
	id, ok := strings.CutPrefix(strings.TrimSuffix(answer, "\"}\n"), `{"id":"`)
	if !ok {
		t.Fatalf("the upload that was under way got %q", answer)
	}
	s.Process.Signal(syscall.SIGTERM)
	s.awaitLog(t, "cutting off")
	if err := s.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := bodyOf(http.Get("http://" + startServer(t, folder).address + "/-" + id)); got != "content" {
		t.Errorf("after a restart the file is %q", got)
	}
}

func TestBesideARunningServer(t *testing.T) {
	folder, restored := t.TempDir(), t.TempDir()
	s, db := startServer(t, folder), filepath.Join(folder, "new", "store.db")
	conn, answers := s.beginUpload(t)
	second := exec.CommandContext(t.Context(), "headroom-share", "--db", db, "--listen", s.address)
	second.Env = s.Env
	if output, _ := second.CombinedOutput(); !strings.Contains(string(output), "another server is running") {
		t.Errorf("a second server says %s", output)
	}
	io.WriteString(conn, smallForm)
	id := strings.Split(bodyOf(http.ReadResponse(answers, nil)), `"`)[3]

	os.Mkdir(filepath.Join(restored, "new"), 0o700)
	output, err := exec.Command("headroom-share", "backup", "--db", db, filepath.Join(restored, "new", "store.db")).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "Backed up 1 file") {
		t.Fatalf("%v\n%s", err, output)
	}
	if got := bodyOf(http.Get("http://" + startServer(t, restored).address + "/-" + id)); got != "content" {
		t.Errorf("in the backup the file is %q", got)
	}
}

func TestRealTusRecipeWithALongName(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs curl: set HEADROOM_TEST_LIMITS=1")
	}
	page, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	folder, name := t.TempDir(), strings.Repeat("long", 40)+".mp4"
	recipe := regexp.MustCompile("(?s)```sh\n(tus.*?)```").FindSubmatch(page)[1]
	address := startServer(t, folder).address
	script := exec.Command("sh", "-ec", strings.NewReplacer("film.mp4", name, "127.0.0.1:4001", address).Replace(
		"echo content > film.mp4\n"+string(recipe)+"curl -sS --oauth2-bearer secret http://127.0.0.1:4001/api/entries"))
	script.Dir, script.Env = folder, append(os.Environ(), "TOKEN=secret", "no_proxy=*")
	if output, err := script.CombinedOutput(); err != nil || !strings.Contains(string(output), `"filename":"`+name) {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestRealCurlWithACookieJar(t *testing.T) {
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skip("needs curl: set HEADROOM_TEST_LIMITS=1")
	}
	folder := t.TempDir()
	script := exec.Command("sh", "-euxc", `
		curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
		id() { cut -d '"' -f 4; }
		head -c 3000000 /dev/urandom > 'résumé 1.bin'
		curl -c jar -d '{"sharedSecretKey": "secret"}' "$URL/api/auth"
		file=$(curl -b jar -F 'file=@résumé 1.bin' -F note=after "$URL/api/entry?expiration=2999-12-31T00:00:00Z" | id)
		mkdir saved
		(cd saved && curl -OJ "$URL/!$file" && cmp 'résumé 1.bin' '../résumé 1.bin')

		link=$(curl -b jar -d '{"urlExpirationTime": "2999-12-31T00:00:00Z", "fileLifetime": "24h"}' "$URL/api/guest-links" | id)
		curl "$(curl -F 'file=@résumé 1.bin' "$URL/api/guest/$link" | tr -d '\r')" | cmp - 'résumé 1.bin'

		once=$(curl --oauth2-bearer secret -F passphrase=open -F maxDownloads=1 -F 'file=@résumé 1.bin' "$URL/api/entry?lifetime=10m" | id)
		curl -u :open -r 0-999 -o part "$URL/-$once"
		curl -u :open -C - -o part "$URL/-$once"
		cmp part 'résumé 1.bin'
		curl -u :open "$URL/-$once" | grep 'download limit'`)
	script.Dir, script.Env = folder, append(os.Environ(), "URL=http://"+startServer(t, folder).address)
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.5000s", err, output)
	}
}
