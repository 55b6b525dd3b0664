package httpmem_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/httpmem"
)

func TestUploadsFromCurl(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	dir := t.TempDir()
	for name, content := range map[string]string{"a b.txt": "one\r\n--two\n", "large": strings.Repeat("x", 4<<20)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := collectUpload(r, httpmem.UploadLimits{FileBytes: 1 << 20})
		w.WriteHeader(uploadStatus(got.err))
		fmt.Fprint(w, got)
	}))
	defer server.Close()

	for _, c := range []struct {
		want string
		args []string
	}{
		{`["a b.txt=one\r\n--two\n"] note=hi 200`, []string{"-F", "file=@a b.txt", "-F", "note=hi"}},
		{`["a b.txt=one\r\n--two\n"]  200`, []string{"-F", "file=@a b.txt;encoder=base64", "-H", "Transfer-Encoding: chunked"}},
		{`["x=one\r\n--two\n"]  200`, []string{"-F", "file=@a b.txt;filename=../../x"}},
		{"FileBytes or Files 413", []string{"-F", "file=@large"}},
		{"FieldBytes 413", []string{"-F", "file=<large", "-H", "Transfer-Encoding: chunked"}},
		{"as curl -F does 400", []string{"-d", "note=hi"}},
	} {
		curl := exec.Command("curl", append([]string{"-q", "-s", "--noproxy", "*", "-w", " %{http_code}", server.URL}, c.args...)...)
		curl.Dir = dir
		if out, err := curl.Output(); !strings.HasSuffix(string(out), c.want) {
			t.Errorf("curl %q: got %s (%v), want %s", c.args, out, err, c.want)
		}
	}
}
