package cgroup

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/bytesize"
)

// A layout is the files of a host, by their paths.
type layout map[string]string

// loadLayout returns the files of testdata/layouts/NAME.txtar, and the lines above them that say what must be found.
func loadLayout(t testing.TB, name string) (layout, []string) {
	t.Helper()
	archive, err := os.ReadFile(filepath.Join("testdata", "layouts", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	texts, files := fileMarker.Split(string(archive), -1), layout{}
	for i, marker := range fileMarker.FindAllStringSubmatch(string(archive), -1) {
		files[marker[1]] = texts[i+1]
	}
	return files, strings.Split(strings.TrimSpace(texts[0]), "\n")[1:]
}

// fileMarker begins a file in the txtar format. Its library would be a requirement of every user's module.
var fileMarker = regexp.MustCompile(`(?m)^-- (.+) --\n`)

func (l layout) with(changes layout) layout {
	changed := maps.Clone(l)
	maps.Copy(changed, changes)
	return changed
}

func (l layout) writeTo(t testing.TB, root string) string {
	t.Helper()
	for name, text := range l {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func (l layout) open(t testing.TB) *Reader {
	t.Helper()
	reader, err := Open(l.writeTo(t, t.TempDir()))
	t.Cleanup(func() { reader.Close() })
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func mustRead(t testing.TB, reader *Reader) Memory {
	t.Helper()
	memory, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

func TestLayouts(t *testing.T) {
	names, err := filepath.Glob("testdata/layouts/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no layouts: %v", err)
	}
	spellings := map[string]func(string) string{
		"plain":            func(text string) string { return text },
		"from Windows":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"bare CR":          func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	}
	for _, path := range names {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		for spelling, respell := range spellings {
			t.Run(name+"/"+spelling, func(t *testing.T) {
				files, want := loadLayout(t, name)
				for name, text := range files {
					files[name] = respell(text)
				}
				checkLayout(t, files.open(t), want)
			})
		}
	}
}

func checkLayout(t *testing.T, reader *Reader, want []string) {
	t.Helper()
	memory := mustRead(t, reader)
	file, _ := filepath.Rel(reader.root, memory.File)
	got := []string{"limit " + bytesize.Format(memory.Limit), "source " + string(memory.Source),
		"file " + filepath.ToSlash(file), "use " + bytesize.Format(memory.Use.Total)}
	if !memory.UseKnown {
		got = append(got, "use unknown")
	}
	if memory.Use.Swap > 0 {
		got = append(got, "swap "+bytesize.Format(memory.Use.Swap))
	}
	if hidden := reader.Hidden(); hidden != "" {
		if phrase, ok := strings.CutPrefix(want[len(want)-1], "hidden "); ok && strings.Contains(hidden, phrase) {
			hidden = phrase
		}
		got = append(got, "hidden "+hidden)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
	if allocations := testing.AllocsPerRun(10, func() { mustRead(t, reader) }); allocations > 0 {
		t.Errorf("Read allocates %v times", allocations)
	}
}

// This layout has no file in testdata, since a module cannot hold names with colons.
func TestColonsInThePath(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("names cannot hold colons here")
	}
	files, _ := loadLayout(t, "v2-root")
	const group = "system.slice/pod.slice:cri-containerd:abc"
	memory := mustRead(t, files.with(layout{
		"proc/self/cgroup":                       "0::/" + group + "\n",
		"sys/fs/cgroup/" + group + "/memory.max": "268435456\n",
	}).open(t))
	if memory.Limit != 256<<20 {
		t.Errorf("got %+v", memory)
	}
}

func TestV1SpellingsOfUnlimited(t *testing.T) {
	files, _ := loadLayout(t, "v1-mount-root")
	for _, unlimited := range []string{"9223372036854771712", "9223372036854759424", "9223372036854710272",
		"9223372036854775807", "18446744073709551615", "8796093018112"} {
		files := files.with(layout{
			"sys/fs/cgroup/memory/memory.limit_in_bytes": unlimited,
			"sys/fs/cgroup/memory/memory.stat":           "hierarchical_memory_limit " + unlimited,
		})
		if memory := mustRead(t, files.open(t)); memory.Source != Host || memory.Limit != 8<<30 {
			t.Errorf("%s: got %+v, want the host's RAM", unlimited, memory)
		}
		delete(files, "proc/meminfo")
		if memory := mustRead(t, files.open(t)); memory.Source != None || memory.Limit != 0 {
			t.Errorf("%s with RAM unknown: got %+v, want no limit", unlimited, memory)
		}
	}
}

func TestLambda(t *testing.T) {
	files, _ := loadLayout(t, "no-cgroups")
	files["proc/self/status"] = "RssAnon: 10240 kB\nRssFile: 9000 kB\nRssShmem: 1024 kB\n"
	t.Setenv(lambdaVariable, "1024")
	if memory := mustRead(t, files.open(t)); memory.Source != Lambda || memory.Limit != 1<<30 || memory.Use.Total != 11<<20 {
		t.Errorf("got %+v", memory)
	}
	tighter, _ := loadLayout(t, "v2-container")
	if memory := mustRead(t, tighter.open(t)); memory.Source != V2 {
		t.Errorf("got %+v, want the tighter limit of the cgroup", memory)
	}

	t.Setenv(lambdaVariable, "lots")
	reader, err := Open(files.writeTo(t, t.TempDir()))
	if err == nil || !strings.Contains(err.Error(), lambdaVariable) || mustRead(t, reader).Source != Host {
		t.Errorf("got %v, want an error that names the variable, and the host's RAM", err)
	}
	reader.Close()
}
