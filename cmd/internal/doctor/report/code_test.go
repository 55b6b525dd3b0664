package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

const storeSource = `package store

var table = make([]byte, 3)

func (c *Cache[K]) Put() {
	keep(6)
	// a comment
}

func Setup() {
	go func() { keep(11) }()
}`

func TestReadCode(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module example.com/app", "store/store.go": storeSource, "store/secret.txt": storeSource, "cmd/folder.go/x": "",
		"store/windows.go": "\ufeff" + strings.ReplaceAll(storeSource, "\n", "\r\n"), "store/prose.go": "not Go\n\n\n\n\nat all\n",
	} {
		name = filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	const put, file = "example.com/app/store.(*Cache[...]).Put", "example.com/app/store/store.go"
	for _, c := range []struct {
		function, file string
		line           int
		want           string
	}{
		{put, file, 6, "keep(6)"},
		{put, filepath.Join(root, "store/store.go"), 6, "keep(6)"},
		{put, "/build/src/store/store.go", 6, "keep(6)"},
		{put, `C:\src\store\windows.go`, 6, "keep(6)"},
		{"store.Setup.func1", file, 11, "go func() { keep(11) }()"},
		{"main.main.Setup.func1", file, 11, "go func() { keep(11) }()"},
		{"store.init", file, 3, "var table = make([]byte, 3)"},

		{put, file, 11, ""}, // the file has changed since the build
		{put, file, 7, ""},
		{put, file, 99, ""},
		{"store.(*Other).Put", file, 6, ""},
		{"store.Put", file, 6, ""},
		{"main.Setup", file, 11, ""},
		{put, "store/secret.txt", 6, ""},
		{put, "store/prose.go", 6, ""},
		{put, "cmd/folder.go", 6, ""},
		{"", file, 6, ""},
	} {
		at := evidence.Frame{Function: c.function, File: c.file, Line: c.line}
		if got := ReadCode([]diagnose.Finding{{}, {Location: &at}}, filepath.Join(root, "cmd"))[at]; got != c.want {
			t.Errorf("%v: got %q, want %q", at, got, c.want)
		}
	}
}
