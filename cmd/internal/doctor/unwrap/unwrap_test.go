package unwrap

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

func unwrapAll(text string) (lines []Line) {
	u := unwrapper{year: 2026, emit: func(l *Line) {
		kept := *l
		kept.Text = slices.Clone(l.Text)
		lines = append(lines, kept)
	}}
	for i, each := range strings.Split(text, "\n") {
		u.line([]byte(each), evidence.Origin{Line: i + 1})
	}
	u.flush()
	return lines
}

const unwrapStamp = "2026-03-04T05:06:07Z"

var unwrapCases = []struct{ name, wrapped, text, writer, time string }{
	{"journald", "Mar  4 05:06:07 node app[7]: \tx", "\tx", "app", unwrapStamp},
	{"journald, trimmed blank", "Mar 04 05:06:07 node app[7]:", "", "app", unwrapStamp},
	{"journald, full", "Wed 2026-03-04 05:06:07 UTC node app[7]: x", "x", "app", unwrapStamp},
	{"journald, ISO", "2026-03-04T06:06:07+0100 node app[7]: x", "x", "app", unwrapStamp},
	{"journald, monotonic", "[   11.752395] node app[7]: x", "x", "app", ""},
	{"syslog", "<30>Mar  4 05:06:07 node app: ##0110x1#011f#015", "#\t0x1\tf", "app", unwrapStamp},
	{"kern.log", "Mar  4 05:06:07 node kernel: [ 11.752395] [    146]  0", "[    146]  0", "kernel", unwrapStamp},
	{"dmesg -T", "[Wed Mar  4 05:06:07 2026] x", "x", "", unwrapStamp},
	{"dmesg with a caller", "<4>[   11.752395][  T146] x", "x", "", ""},
	{"dmesg --decode", "kern  :warn  : [   11.752395] x", "x", "", ""},
	{"CRI", "2026-03-04T00:06:07.5-05:00 stderr F  x", " x", "", "2026-03-04T05:06:07.5Z"},
	{"json-file", `{"log":"\u001b[1m3-\u003e4\t\"\\\r\n","stream":"stderr","time":"` + unwrapStamp + `"}`, "3->4\t\"\\", "", unwrapStamp},
	{"json-file, respaced", `{"stream": "stderr", "log": "x\n"}`, "x", "", ""},
	{"kubectl", "[pod/a-0/b] " + unwrapStamp + " fatal error: x", "fatal error: x", "a-0/b", unwrapStamp},
	{"compose", "\x1b[36mapi-1  | \x1b[0m\tx", "\tx", "api-1", ""},
	{"Go's log", "2026/03/04 05:06:07 x", "x", "", unwrapStamp},
	{"nested", "> > api_1 | " + unwrapStamp + " x\r", "x", "api_1", unwrapStamp},
	{"title and link", "\x1b]0;title\a\x1b]8;;u\x1b\\x\x1b(B", "x", "", ""},
	{"web page", "a\u00a0b", "a b", "", ""},
	{"fence", "> ```text", "", "", ""},
	{"inline code", "`a b`", "a b", "", ""},
}

func TestUnwrap(t *testing.T) {
	for _, c := range unwrapCases {
		t.Run(c.name, func(t *testing.T) {
			lines := unwrapAll(c.wrapped)
			if len(lines) != 1 {
				t.Fatalf("got %d lines", len(lines))
			}
			got, stamp := lines[0], ""
			if !got.Time.IsZero() {
				stamp = got.Time.Format(time.RFC3339Nano)
			}
			if string(got.Text) != c.text || got.Writer != c.writer || stamp != c.time {
				t.Errorf("got %q by %q at %q, want %q by %q at %q", got.Text, got.Writer, stamp, c.text, c.writer, c.time)
			}
		})
	}
}

func TestUnwrapLeavesEvidenceAlone(t *testing.T) {
	for _, text := range []string{
		"[  pid  ]   uid  tgid total_vm", "[    146]     0   146", " <TASK>", "#\t0x660b44\tmain.f+0xc04\tf.go:1",
		"2790 @ 0x487a4e", "1: 2048 [1: 2048] @ 0x1", "268435456", "$ dmesg | tail", "dmesg -T | tail",
		`{"cmdline": ["app"]}`, "stderr F x", "May be a leak: see below", "    Limits:",
	} {
		if lines := unwrapAll(text); len(lines) != 1 || string(lines[0].Text) != text {
			t.Errorf("%q became %+v", text, lines)
		}
	}
}

func TestUnwrapJoinsAndSplits(t *testing.T) {
	const cri = unwrapStamp + " "
	for _, c := range []struct{ name, wrapped, want string }{
		{"between another stream", cri + "stderr P a\n" + cri + "stdout F x\n" + cri + "stderr F b", "x|ab"},
		{"never finished", cri + "stderr P a\n" + cri + "stderr P b", "ab"},
		{"json-file", `{"log":"a","stream":"stdout"}` + "\n" + `{"log":"b\n","stream":"stdout"}`, "ab"},
		{"too long", strings.Repeat(cri+"stderr P "+strings.Repeat("a", MaxLine/2)+"\n", 3) + cri + "stderr F \nx", "x"},
		{"rsyslog's line ends", "Mar  4 05:06:07 node app: a#012b", "a|b"},
	} {
		var got []string
		for _, l := range unwrapAll(c.wrapped) {
			got = append(got, string(l.Text))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %.40q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzUnwrap(f *testing.F) {
	for _, c := range unwrapCases {
		f.Add(c.wrapped)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, l := range unwrapAll(text) {
			if l.At.Line < 1 {
				t.Errorf("%q has no line number", l.Text)
			}
		}
	})
}
