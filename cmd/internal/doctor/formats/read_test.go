package formats

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/doctor/unwrap"
)

// An echo keeps each line that begins with "=" as a setting, and panics at "boom" if it is fragile.
type echo struct {
	facts          *evidence.Facts
	fragile, found bool
}

func (e *echo) line(l *unwrap.Line) {
	if e.fragile && string(l.Text) == "boom" {
		panic("secret")
	}
	if text, ok := bytes.CutPrefix(l.Text, []byte("=")); ok && !e.fragile {
		e.facts.Settings, e.found = append(e.facts.Settings, evidence.Setting{Value: string(text), At: l.At}), true
	}
}

func (e *echo) end() bool { return e.found }

// echoOnly stands two made-up formats in for the real ones.
func echoOnly(t *testing.T) {
	text, binary := textFormats, binaryFormats
	t.Cleanup(func() { textFormats, binaryFormats = text, binary })
	textFormats = []textFormat{
		{name: "fragile", open: func(f *evidence.Facts) parser { return &echo{facts: f, fragile: true} }},
		{name: "echo", open: func(f *evidence.Facts) parser { return &echo{facts: f} }},
	}
	binaryFormats = []binaryFormat{{
		name:    "brittle",
		matches: func(start []byte) bool { return start[0] == 1 },
		read:    func(*evidence.Facts, string, io.Reader) error { panic("secret") },
	}}
}

func TestReadText(t *testing.T) {
	echoOnly(t)
	for _, c := range []struct{ name, content, want string }{
		{"CRLF", "x\r\n=a\r\n=b", "2=a 3=b "},
		{"CR", "x\r=a\r", "2=a "},
		{"a stray zero", strings.Repeat("x", 40) + "\x00\n=a \t", "2=a "},
		{"zeros from a truncation", strings.Repeat("\x00", 4096) + "=a\n", "1=a "},
		{"strings that end in zeros", "=ab\x00cd\x00", "1=ab cd "},
		{"UTF-8 with a mark", "\ufeff=a", "1=a "},
		{"UTF-16LE", "\xff\xfe=\x00\x3d\xd8\x00\xde", "1=\U0001f600 "},
		{"UTF-16BE", "\xfe\xff\x00=\x04\x16", "1=\u0416 "},
		{"UTF-16LE with no mark", "=\x00a\x00\r\x00\n\x00=\x00b\x00", "1=a 2=b "},
		{"UTF-16BE with no mark", "\x00=\x00a\x00\r\x00\n\x00=\x00b", "1=a 2=b "},
		{"prose", "hello", "it holds no known format"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00\x00\n=a", "it holds no known format"},
		{"long line", "=a\n=" + strings.Repeat("x", 3*unwrap.MaxLine) + "\n=b", "1=a 3=b it has lines of more than 1 MiB"},
		{"text parser's panic", "boom\n=a\nboom", "2=a " + parserFailure("fragile").Error()},
		{"binary parser's panic", "\x01", parserFailure("brittle").Error()},
	} {
		facts, got := ReadText("f", c.content), ""
		for _, s := range facts.Settings {
			got += fmt.Sprintf("%d=%s ", s.At.Line, s.Value)
		}
		if got += facts.Sources[0].Problem; got != c.want {
			t.Errorf("%s: got %.200q, want %q", c.name, got, c.want)
		}
	}
}
