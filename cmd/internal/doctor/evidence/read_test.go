package evidence

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An inputEcho keeps each line that begins with "=" as a setting, and panics at "boom" if it is fragile.
type inputEcho struct {
	facts          *Facts
	fragile, found bool
}

func (e *inputEcho) line(l *line) {
	if e.fragile && string(l.text) == "boom" {
		panic("secret")
	}
	if text, ok := bytes.CutPrefix(l.text, []byte("=")); ok && !e.fragile {
		e.facts.Settings, e.found = append(e.facts.Settings, Setting{Value: string(text), At: l.at}), true
	}
}

func (e *inputEcho) end() bool { return e.found }

// inputEchoOnly stands two made-up formats in for the real ones.
func inputEchoOnly(t *testing.T) {
	text, binary := textFormats, binaryFormats
	t.Cleanup(func() { textFormats, binaryFormats = text, binary })
	textFormats = []textFormat{
		{name: "fragile", open: func(f *Facts) parser { return &inputEcho{facts: f, fragile: true} }},
		{name: "echo", open: func(f *Facts) parser { return &inputEcho{facts: f} }},
	}
	binaryFormats = []binaryFormat{{
		name:    "brittle",
		matches: func(start []byte) bool { return start[0] == 1 },
		read:    func(*Facts, string, io.Reader) error { panic("secret") },
	}}
}

func inputOutline(facts *Facts) string {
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

func inputCheck(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func inputGzip(t testing.TB, text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	inputCheck(t, err, w.Close())
	return packed.String()
}

// inputTar, inputZip and inputTree take names and contents in turn.
func inputTar(t testing.TB, files ...string) string {
	var packed strings.Builder
	w := tar.NewWriter(&packed)
	for ; len(files) > 0; files = files[2:] {
		inputCheck(t, w.WriteHeader(&tar.Header{Name: files[0], Size: int64(len(files[1]))}))
		_, err := io.WriteString(w, files[1])
		inputCheck(t, err)
	}
	inputCheck(t, w.Close())
	return packed.String()
}

func inputZip(t testing.TB, files ...string) string {
	var packed strings.Builder
	w := zip.NewWriter(&packed)
	for ; len(files) > 0; files = files[2:] {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: files[0]})
		inputCheck(t, err)
		_, err = io.WriteString(entry, files[1])
		inputCheck(t, err)
	}
	inputCheck(t, w.Close())
	return packed.String()
}

func inputTree(t testing.TB, files ...string) (root string) {
	root = t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(root, files[0])
		inputCheck(t, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(files[1]), 0o600))
	}
	return root
}

func TestReadContent(t *testing.T) {
	inputEchoOnly(t)
	series := []string{"d/h10", "=c", "d/h2", "=b", "d/._h2", "=litter", "../h", "=d", "d/h1.gz", inputGzip(t, "=a")}
	const ordered = "f/d/h1.gz:1=a | f/d/h2:1=b | f/d/h10:1=c"
	cut := inputGzip(t, "=a\n=12345")
	var many []string
	for range MaxEntries + 1 {
		many = append(many, "._", "")
	}
	for _, c := range []struct{ name, content, want string }{
		{"CRLF", "x\r\n=a\r\n=b", "f:2=a | f:3=b"},
		{"a stray zero", strings.Repeat("x", 40) + "\x00\n=a \t", "f:2=a"},
		{"CR", "x\r=a\r", "f:2=a"},
		{"UTF-16LE", "\xff\xfe=\x00\x3d\xd8\x00\xde", "f:1=\U0001f600"},
		{"UTF-16BE with no mark", "\x00=\x00a\x00\n", "f:1=a"},
		{"tar.gz", inputGzip(t, inputTar(t, series...)), ordered + " | f/h:1=d"},
		{"zip", inputZip(t, series...), "f/h:1=d | " + ordered},
		{"zip in a tar", inputTar(t, "z", inputZip(t, "a", "=a")), "f/z/a:1=a"},
		{"empty", "", "f: it is empty"},
		{"prose", "hello", "f: it holds no known format"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00\x00\n=a", "f: it holds no known format"},
		{"cut gzip", cut[:len(cut)-8], "f:1=a | f: it is cut off"},
		{"cut zip", inputZip(t, "a", "=a")[:40], "f: it is cut off or damaged"},
		{"cut tar", inputTar(t, "a", "=a", "b", "=b")[:1100], "f/a:1=a | f: it is cut off"},
		{"long line", "=a\n=" + strings.Repeat("x", 3*MaxLine) + "\n=b", "f:1=a | f:3=b | f: it has lines of more than 1 MiB"},
		{"ratio", strings.Repeat(inputGzip(t, strings.Repeat(strings.Repeat("x", 1<<19)+"\n", 8)), 64), "f: " + errInputRatio.Error()},
		{"nesting", inputGzip(t, inputGzip(t, inputGzip(t, inputGzip(t, inputGzip(t, "=a"))))), "f: " + errInputNesting.Error()},
		{"entries of a tar", inputTar(t, many...), "f: " + errInputEntries.Error()},
		{"entries of a zip", inputZip(t, many...), "f: " + errInputEntries.Error()},
		{"text parser's panic", "boom\n=a\nboom", "f:2=a | f: " + inputParserFailure("fragile").Error()},
		{"binary parser's panic", "\x01", "f: " + inputParserFailure("brittle").Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := inputOutline(ReadText("f", c.content)); got != c.want {
				t.Errorf("got  %.200s\nwant %s", got, c.want)
			}
		})
	}
}

func TestReadArguments(t *testing.T) {
	inputEchoOnly(t)
	t.Chdir(inputTree(t, "d/after", "=2", "d/before", "=1", "d/.git/x", "=no", "h10", "=4", "h9", "=3", "b", inputZip(t, "a", "=5")))
	facts, err := Read(t.Context(), []string{"d", "h10", "h9", "b", "-"}, Options{Stdin: strings.NewReader("=6"), Limit: 7})
	inputCheck(t, err)
	if got, want := inputOutline(facts), "d/before:1=1 | d/after:1=2 | h9:1=3 | h10:1=4 | b/a:1=5 | stdin:1=6"; got != want {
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

const inputGCLine = "gc 7 @121.819s 0%: 0.031+24+0.024 ms clock, 0.063+0.073/3.2/23+0.048 ms cpu, 149->150->142 MB, 211 MB goal, 0 MB stacks, 0 MB globals, 2 P"

func FuzzRead(f *testing.F) {
	for _, seed := range []string{inputGCLine, inputGzip(f, inputTar(f, "a", inputGCLine)), inputZip(f, "memory.max", "1048576"), "\xff\xfea\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, source := range ReadText("f", content).Sources {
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
				_, figures, _ := strings.Cut(inputGCLine, "s ")
				log.WriteString(requests + wrapping.wrap(fmt.Sprintf("gc %d @%[1]d.000s %s", cycle, figures)) + "\n")
			}
			b.SetBytes(int64(log.Len()))
			b.ReportAllocs()
			for b.Loop() {
				ReadText("log", log.String())
			}
		})
	}
}
