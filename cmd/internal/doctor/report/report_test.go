package report

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
	"github.com/headroom/headroom/internal/recording"
)

// filledWith has text in every place that the input can reach.
func filledWith(text string) Diagnosis {
	return Diagnosis{
		Verdict: diagnose.Verdict{
			Findings: []diagnose.Finding{{
				Summary: text, Fix: text,
				Evidence: []diagnose.Proof{{Text: text, At: evidence.Origin{Source: text}}},
				Location: &evidence.Frame{Function: text, File: text},
			}},
			Account: diagnose.Account{Parts: []diagnose.Part{{Name: text, Bytes: -1}}},
			Next:    []diagnose.Step{{Why: text, Command: text}},
		},
		Sources: []evidence.Source{{Name: text, Formats: []string{text}, Problem: text}, {Name: "a/b"}},
		Code:    map[evidence.Frame]string{{Function: text, File: text}: text},
	}
}

func FuzzNothingActsOnATerminal(f *testing.F) {
	f.Add("a\x1b[2J\a\r\b\x00\x7f\u009b\u202e\xff/z")
	f.Add("/")
	f.Fuzz(func(t *testing.T, text string) {
		var out, encoded strings.Builder
		var decoded jsonDiagnosis
		d := filledWith(text)
		if err := errors.Join(d.WriteText(&out, tty.Style{}), d.WriteProblems(&out), d.WriteJSON(&encoded),
			json.Unmarshal([]byte(encoded.String()), &decoded)); err != nil {
			t.Fatal(err)
		}
		first := decoded.Findings[0]
		all := out.String() + first.Summary + first.Fix + first.Evidence[0].Text + first.Evidence[0].Source +
			first.Location.File + first.Location.Function + decoded.Next[0].Command + decoded.Sources[0].Name
		for _, r := range all {
			if r < ' ' && r != '\n' || 0x7f <= r && r < 0xa0 || r == '\u202e' || r == '\ufffd' {
				t.Fatalf("%U is in %q", r, all)
			}
		}
	})
}

func TestListsAreNeverNull(t *testing.T) {
	bare := Diagnosis{Verdict: diagnose.Verdict{Findings: make([]diagnose.Finding, 1)}, Sources: make([]evidence.Source, 1)}
	for _, d := range []Diagnosis{{}, bare} {
		var out strings.Builder
		if err := d.WriteJSON(&out); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(strings.NewReplacer(`"location": null`, "", `"holder": null`, "", `"allocated_at": null`, "").Replace(out.String()), "null") {
			t.Errorf("a list is null in %s", &out)
		}
	}
}

func TestCommandsAreNotWrapped(t *testing.T) {
	command := strings.Repeat("word  ", 30) + "end"
	var out strings.Builder
	if err := filledWith(command).WriteText(&out, tty.Style{Width: 50}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "  "+command+"\n") {
		t.Errorf("the command is broken in:\n%s", &out)
	}
}

func FuzzNothingIsMarkupOnThePage(f *testing.F) {
	f.Add(`</script><script>alert(1)</script><!--"'`)
	f.Fuzz(func(t *testing.T, text string) {
		text = "<x" + text
		facts := &evidence.Facts{
			Heaps: []evidence.HeapProfile{heapOf(map[string]int64{text: 1})},
			Timelines: []evidence.Timeline{{Timeline: recording.Timeline{
				Header:  recording.Header{Program: text},
				Samples: []recording.Sample{{Go: 1 << 20}, {Time: 1, Go: 1 << 20}},
				Events:  []recording.Event{{Kind: text, Text: text}},
			}}},
		}
		var out strings.Builder
		page, err := filledWith(text).Page(facts)
		if err != nil || page.Write(&out) != nil || strings.Contains(out.String(), "<x") || !strings.Contains(out.String(), "&lt;x") {
			t.Errorf("%v, or the text is markup in:\n%s", err, page.Body)
		}
	})
}

func TestANarrowTerminalKeepsEachBarOnItsRow(t *testing.T) {
	var out strings.Builder
	d := Diagnosis{Verdict: diagnose.Verdict{Account: diagnose.Account{Limit: 100, Parts: []diagnose.Part{{Name: "free heap and runtime", Bytes: 100}}}}}
	if err := d.WriteText(&out, tty.Style{Width: 60}); err != nil || !strings.Contains(out.String(), "100% #") {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestANumberStaysWithItsUnit(t *testing.T) {
	for width := 40; width < 60; width++ {
		var out strings.Builder
		d := Diagnosis{Verdict: diagnose.Verdict{Findings: []diagnose.Finding{{Summary: strings.Repeat("by 28.1 MiB, in 5 s ", 9)}}}}
		if err := d.WriteText(&out, tty.Style{Width: width}); err != nil || strings.Count(out.String(), "28.1 MiB,")+strings.Count(out.String(), "5 s") != 18 {
			t.Errorf("%v:\n%s", err, &out)
		}
	}
}
