package input

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// readAs reads content as if it were a file of that name.
func readAs(name, content string) *evidence.Facts {
	in := &reader{ctx: context.Background(), facts: new(evidence.Facts)}
	in.stream(name, strings.NewReader(content))
	in.facts.Reconcile()
	return in.facts
}

func outline(facts *evidence.Facts) string {
	var parts []string
	for _, s := range facts.Settings {
		parts = append(parts, fmt.Sprintf("%s:%d=%s", s.At.Source, s.At.Line, s.Value))
	}
	for _, s := range facts.Sources {
		if s.Problem != "" {
			parts = append(parts, s.Name+": "+s.Problem)
		}
	}
	return strings.Join(parts, " | ")
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func makeGzip(t testing.TB, text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	check(t, err, w.Close())
	return packed.String()
}

// makeTar, makeZip and makeTree take names and contents in turn.
func makeTar(t testing.TB, files ...string) string {
	var packed strings.Builder
	w := tar.NewWriter(&packed)
	for ; len(files) > 0; files = files[2:] {
		check(t, w.WriteHeader(&tar.Header{Name: files[0], Size: int64(len(files[1]))}))
		_, err := io.WriteString(w, files[1])
		check(t, err)
	}
	check(t, w.Close())
	return packed.String()
}

func makeZip(t testing.TB, files ...string) string {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for ; len(files) > 0; files = files[2:] {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: files[0]})
		check(t, err)
		_, err = io.WriteString(entry, files[1])
		check(t, err)
	}
	check(t, w.Close())
	return packed.String()
}

func makeTree(t testing.TB, files ...string) (root string) {
	root = t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(root, files[0])
		check(t, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(files[1]), 0o600))
	}
	return root
}

func TestReadContent(t *testing.T) {
	series := []string{"d/h10", "HEADROOM=c", "d/h2", "HEADROOM=b", "d/._h2", "HEADROOM=litter", "../h", "HEADROOM=d", "d/h1.gz", makeGzip(t, "HEADROOM=a")}
	const ordered = "f/d/h1.gz:1=a | f/d/h2:1=b | f/d/h10:1=c"
	cut := makeGzip(t, "HEADROOM=a\nHEADROOM=12345")
	var many []string
	for range MaxEntries + 1 {
		many = append(many, "._", "")
	}
	for _, c := range []struct{ name, content, want string }{
		{"tar.gz", makeGzip(t, makeTar(t, series...)), ordered + " | f/h:1=d"},
		{"zip", makeZip(t, series...), "f/h:1=d | " + ordered},
		{"zip in a tar", makeTar(t, "z", makeZip(t, "a", "HEADROOM=a")), "f/z/a:1=a"},
		{"UTF-16 in gzip", makeGzip(t, "\xff\xfeG\x00O\x00G\x00C\x00=\x001\x00"), "f:1=1"},
		{"empty", "", "f: it is empty"},
		{"cut gzip", cut[:len(cut)-8], "f:1=a | f: it is cut off"},
		{"cut zip", makeZip(t, "a", "HEADROOM=a")[:40], "f: it is cut off or damaged"},
		{"cut tar", makeTar(t, "a", "HEADROOM=a", "b", "HEADROOM=b")[:1100], "f/a:1=a | f: it is cut off"},
		{"ratio", strings.Repeat(makeGzip(t, strings.Repeat(strings.Repeat("x", 1<<19)+"\n", 8)), 64), "f: " + errRatio.Error()},
		{"nesting", makeGzip(t, makeGzip(t, makeGzip(t, makeGzip(t, makeGzip(t, "HEADROOM=a"))))), "f: " + errNesting.Error()},
		{"entries of a tar", makeTar(t, many...), "f: " + errEntries.Error()},
		{"entries of a zip", makeZip(t, many...), "f: " + errEntries.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := outline(readAs("f", c.content)); got != c.want {
				t.Errorf("got  %.200s\nwant %s", got, c.want)
			}
		})
	}
}

func TestReadArguments(t *testing.T) {
	t.Chdir(makeTree(t, "d/after", "HEADROOM=2", "d/before", "HEADROOM=1", "d/.git/x", "HEADROOM=no", "h10", "HEADROOM=4", "h9", "HEADROOM=3", "b", makeZip(t, "a", "HEADROOM=5")))
	facts, err := Read(t.Context(), []string{"d", "h10", "h9", "b", "-"}, Options{Stdin: strings.NewReader("HEADROOM=6"), Limit: 7})
	check(t, err)
	if got, want := outline(facts), "d/before:1=1 | d/after:1=2 | h9:1=3 | h10:1=4 | b/a:1=5 | stdin:1=6"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if len(facts.Limits) != 1 || facts.Limits[0].Bytes != 7 || !facts.Usable() {
		t.Errorf("the facts are %+v", facts)
	}
}

func TestReadStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, []string{"-"}, Options{Stdin: strings.NewReader("x")}); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

const gcLine = "gc 7 @121.819s 0%: 0.031+24+0.024 ms clock, 0.063+0.073/3.2/23+0.048 ms cpu, 149->150->142 MB, 211 MB goal, 0 MB stacks, 0 MB globals, 2 P"

func FuzzRead(f *testing.F) {
	for _, seed := range []string{gcLine, makeGzip(f, makeTar(f, "a", gcLine)), makeZip(f, "memory.max", "1048576"), "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, source := range readAs("f", content).Sources {
			if strings.Contains(source.Problem, "a bug in headroom") || source.Problem == "" && len(source.Formats) == 0 {
				t.Errorf("the source is %+v", source)
			}
		}
	})
}

// BenchmarkRead shows every parser a service's log, in which one line in twenty is gctrace.
func BenchmarkRead(b *testing.B) {
	const request = `level=info msg="request served" method=GET path=/api/v1/items/4711 status=200 took=1.2ms`
	for _, wrapping := range []struct {
		name string
		wrap func(string) string
	}{
		{"plain", func(text string) string { return text }},
		{"journald", func(text string) string { return "Mar  4 05:06:07 node-1 app[77]: " + text }},
		{"CRI", func(text string) string { return "2026-03-04T05:06:07.123456789Z stderr F " + text }},
		{"json-file", func(text string) string {
			return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-03-04T05:06:07.123456789Z"}`, text+"\n")
		}},
	} {
		b.Run(wrapping.name, func(b *testing.B) {
			var log strings.Builder
			requests := strings.Repeat(wrapping.wrap(request)+"\n", 19)
			for cycle := 1; log.Len() < 16<<20; cycle++ {
				_, figures, _ := strings.Cut(gcLine, "s ")
				log.WriteString(requests + wrapping.wrap(fmt.Sprintf("gc %d @%[1]d.000s %s", cycle, figures)) + "\n")
			}
			b.SetBytes(int64(log.Len()))
			b.ReportAllocs()
			for b.Loop() {
				readAs("log", log.String())
			}
		})
	}
}

func TestRotatedLogs(t *testing.T) {
	for _, names := range [][]string{{"app.log.10", "app.log.2", "app.log"}, {"0.log.20260304-0506", "0.log.20260304-0709", "0.log"}} {
		dir := t.TempDir()
		_, figures, _ := strings.Cut(gcLine, "s ")
		for i, name := range names {
			if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "gc %d @%[1]d.000s %s\n", i+1, figures), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		globbed, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, args := range [][]string{{dir}, globbed} {
			if facts, _ := Read(t.Context(), args, Options{}); len(facts.Collections) != 1 || facts.Collections[0].Count != 3 {
				t.Errorf("%q give %+v", args, facts.Collections)
			}
		}
	}
}
