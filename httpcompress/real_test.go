package httpcompress

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

func needProgram(t *testing.T, name string) {
	t.Helper()
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skipf("needs %s: set HEADROOM_TEST_LIMITS=1", name)
	}
	if _, err := exec.LookPath(name); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, name string, args ...string) (stdout []byte, stderr string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var messages strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr, cmd.WaitDelay = &messages, 5*time.Second
	stdout, err = cmd.Output()
	return stdout, messages.String(), err
}

// realBodies returns a handler and the bodies that it serves, by path. It also serves /short, which is cut off.
func realBodies() (*http.ServeMux, map[string][]byte) {
	bodies := map[string][]byte{
		"/small": text(200), "/large": text(1 << 20), "/events": text(20_000), "/empty": nil,
		"/busy": append(text(500_000), append(noise(100_000), bytes.Repeat([]byte("abcd"), 50_000)...)...),
	}
	mux := http.NewServeMux()
	mux.Handle("/small", reply(200, bodies["/small"]))
	mux.Handle("/large", reply(200, bodies["/large"]))
	mux.Handle("/events", busy("text/event-stream", bodies["/events"], 100))
	mux.Handle("/busy", busy("text/plain", bodies["/busy"], 70_000))
	mux.Handle("/short", reply(200, bodies["/large"], "Content-Length", strconv.Itoa(2<<20)))
	mux.HandleFunc("/empty", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		w.(http.Flusher).Flush()
	})
	return mux, bodies
}

func TestRealCurl(t *testing.T) {
	needProgram(t, "curl")
	mux, bodies := realBodies()
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		s := serve(Handler(mux))
		curl := func(path string) ([]byte, string, error) {
			return run(t, "curl", "--disable", "--silent", "--verbose", "--insecure", "--noproxy", "*", "--compressed",
				"--header", "Accept-Encoding: "+coding, s.URL+path)
		}
		for path, want := range bodies {
			got, log, err := curl(path)
			if err != nil || !bytes.Equal(got, want) || !strings.Contains(strings.ToLower(log), "< content-encoding: "+coding) ||
				strings.Contains(log, "< HTTP/2") != s.EnableHTTP2 {
				t.Errorf("%s: got %d of %d bytes and %v\n%s", path, len(got), len(want), err, log)
			}
		}
		if _, _, err := curl("/short"); err == nil {
			t.Error("a short body passed for a whole one")
		}
	})
}

// The requests are synchronous, so that they are done when the page has loaded.
const fetchingPage = `<!DOCTYPE html><h1>httpcompress</h1><pre id="out"></pre><script>
for (const path of ["/small", "/large", "/events", "/empty", "/busy", "/short"]) {
	const r = new XMLHttpRequest();
	r.open("GET", path, false);
	r.overrideMimeType("text/plain; charset=x-user-defined");
	try {
		r.send();
		let hash = 0;
		for (const c of r.responseText) hash = (Math.imul(hash, 31) + (c.charCodeAt(0) & 255)) >>> 0;
		out.append([path, r.getResponseHeader("Content-Encoding"), r.responseText.length, hash].join(" ") + "\n");
	} catch {
		out.append(path + " failed\n");
	}
}
</script>`

func TestRealChromium(t *testing.T) {
	needProgram(t, "chromium")
	mux, bodies := realBodies()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, fetchingPage) })
	everyWay(t, func(t *testing.T, coding string, serve func(http.Handler) site) {
		s := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !lists(r.Header["Accept-Encoding"], coding) {
				t.Errorf("Chromium accepts only %q", r.Header["Accept-Encoding"])
			}
			r.Header.Set("Accept-Encoding", coding)
			Handler(mux).ServeHTTP(w, r)
		}))
		// Its sandbox is not available to root, nor in most containers.
		page, log, err := run(t, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
			"--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
			"--ignore-certificate-errors", "--user-data-dir="+t.TempDir(), "--dump-dom", s.URL)
		if err != nil {
			t.Fatalf("%v\n%s", err, log)
		}
		lines := []string{"/short failed\n"}
		for path, body := range bodies {
			var hash uint32
			for _, b := range body {
				hash = hash*31 + uint32(b)
			}
			lines = append(lines, fmt.Sprintln(path, coding, len(body), hash))
		}
		for _, line := range lines {
			if !bytes.Contains(page, []byte(line)) {
				t.Errorf("%q is not in\n%s", line, page)
			}
		}
	})
}
