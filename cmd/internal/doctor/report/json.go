package report

import (
	"io"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/diagnose"
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// These types are a contract with other programs: fields may be added, but not changed.
type (
	jsonDiagnosis struct {
		Findings []jsonFinding `json:"findings"`
		Next     []jsonStep    `json:"next"`
		Account  jsonAccount   `json:"account"`
		Sources  []jsonSource  `json:"sources"`
	}
	jsonFinding struct {
		Kind        string        `json:"kind"`
		Confidence  string        `json:"confidence"`
		Summary     string        `json:"summary"`
		Evidence    []jsonProof   `json:"evidence"`
		Location    *jsonLocation `json:"location"`
		Holder      *jsonHolder   `json:"holder"`
		AllocatedAt *jsonLocation `json:"allocated_at"`
		Fix         string        `json:"fix"`
	}
	jsonHolder struct {
		Path        string        `json:"path"`
		Root        string        `json:"root"`
		Type        string        `json:"type"`
		Bytes       int64         `json:"bytes"`
		Objects     int64         `json:"objects"`
		Location    *jsonLocation `json:"location"`
		AllocatedAt []jsonSite    `json:"allocated_at"`
	}
	jsonSite struct {
		jsonLocation
		Bytes int64 `json:"bytes"`
	}
	jsonProof struct {
		Text   string `json:"text"`
		Source string `json:"source"`
		Line   int    `json:"line"`
	}
	jsonLocation struct {
		Function string `json:"function"`
		File     string `json:"file"`
		Line     int    `json:"line"`
	}
	jsonStep struct {
		Why     string `json:"why"`
		Command string `json:"command"`
	}
	jsonAccount struct {
		Limit int64      `json:"limit_bytes"`
		Parts []jsonPart `json:"parts"`
	}
	jsonPart struct {
		Name  string `json:"name"`
		Bytes int64  `json:"bytes"`
	}
	jsonSource struct {
		Name    string   `json:"name"`
		Formats []string `json:"formats"`
		Problem string   `json:"problem"`
	}
)

// WriteJSON writes the diagnosis as one JSON object, in which no list is null.
// Its strings are made safe too, since jq -r would print them as they are.
func (d Diagnosis) WriteJSON(w io.Writer) error {
	return tty.WriteJSON(w, jsonDiagnosis{
		Findings: each(d.Findings, newJSONFinding),
		Next: each(d.Next, func(s diagnose.Step) jsonStep {
			return jsonStep{tty.Safe(s.Why), tty.Safe(s.Command)}
		}),
		Account: jsonAccount{d.Account.Limit, each(d.Account.Parts, func(p diagnose.Part) jsonPart {
			return jsonPart{tty.Safe(p.Name), p.Bytes}
		})},
		Sources: each(d.Sources, func(s evidence.Source) jsonSource {
			return jsonSource{tty.Safe(s.Name), each(s.Formats, tty.Safe), tty.Safe(s.Problem)}
		}),
	})
}

func newJSONFinding(f diagnose.Finding) jsonFinding {
	finding := jsonFinding{
		Kind:       string(f.Kind),
		Confidence: f.Confidence.String(),
		Summary:    tty.Safe(f.Summary),
		Evidence: each(f.Evidence, func(p diagnose.Proof) jsonProof {
			return jsonProof{tty.Safe(p.Text), tty.Safe(p.At.Source), p.At.Line}
		}),
		Location: newJSONLocation(f.Location), AllocatedAt: newJSONLocation(f.AllocatedAt),
		Fix: strings.Join(safeLines(f.Fix), "\n"),
	}
	if h := f.Holder; h != nil {
		finding.Holder = &jsonHolder{
			tty.Safe(h.Path), tty.Safe(h.Root), tty.Safe(h.Type), h.Bytes, h.Objects, newJSONLocation((*evidence.Frame)(h.Location)),
			each(h.AllocatedAt, func(s holder.Site) jsonSite { return jsonSite{*newJSONLocation((*evidence.Frame)(&s.Frame)), s.Bytes} }),
		}
	}
	return finding
}

func newJSONLocation(at *evidence.Frame) *jsonLocation {
	if at == nil {
		return nil
	}
	return &jsonLocation{tty.Safe(at.Function), tty.Safe(at.File), at.Line}
}

// each converts a list, and never returns nil.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
