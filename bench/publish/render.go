package main

import (
	"bytes"
	_ "embed" // for the template
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/headroom/headroom/bench/internal/target"
	"github.com/headroom/headroom/bench/internal/workload"
)

//go:embed page.md.tmpl
var pageTemplate string

func render(all results) ([]byte, error) {
	t, err := template.New("page.md.tmpl").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, page{all})
	return out.Bytes(), err
}

// A page's exported methods are what the template calls.
type page struct{ all results }

// Tie is the least lead that counts.
func (page) Tie() string { return fmt.Sprintf("%.0f%%", 100*tie) }

// Setups lists the machines and versions, and their sections if there are several.
func (p page) Setups() string {
	var setups []string
	names := map[string][]string{}
	for _, s := range sections {
		if res, ok := p.all[s.name]; ok {
			if names[res.Setup] == nil {
				setups = append(setups, res.Setup)
			}
			names[res.Setup] = append(names[res.Setup], link(s))
		}
	}
	if len(setups) == 1 {
		return "Measured in " + setups[0] + "."
	}
	for i, setup := range setups {
		setups[i] = fmt.Sprintf("- %s: measured in %s.", strings.Join(names[setup], ", "), setup)
	}
	return strings.Join(setups, "\n")
}

// Heading begins a section.
func (page) Heading(name string) (string, error) {
	s, err := findSection(name)
	return "### " + s.title, err
}

// Figures gives a section's table, its workloads, its commands and the targets that it does not miss.
func (p page) Figures(name string) (string, error) {
	s, err := findSection(name)
	res, ok := p.all[name]
	if !ok {
		return fmt.Sprintf("Not measured yet: `go run ./bench/publish -only %s`.", name), err
	}
	parts := []string{figuresTable(s, res)}
	var abouts []string
	for _, rows := range res.byWorkload() {
		if w, err := workload.Find(rows[0].Workload); err == nil && strings.HasPrefix(s.commands[0], governor) && len(res.byWorkload()) > 1 {
			abouts = append(abouts, fmt.Sprintf("- `%s`: %s.", w.Name, w.About))
		}
	}
	if len(abouts) > 0 && !s.slow {
		parts = append(parts, strings.Join(abouts, "\n"))
	}
	parts = append(parts, "<details><summary>Commands, and the targets not missed</summary>")
	for _, line := range res.Commands {
		parts = append(parts, "`"+quoted(line)+"`")
	}
	targets := table{{"Workload", "Target", "Measured", "Status"}}
	for _, v := range res.Targets {
		if v.Status != target.Missed {
			targets = append(targets, []string{v.Workload, v.Target, v.Figure, string(v.Status)})
		}
	}
	if len(targets) > 1 {
		parts = append(parts, targets.String())
	}
	return strings.Join(append(parts, "</details>"), "\n\n"), err
}

// Slow gives the slow sections that have been measured, and names the rest.
func (p page) Slow() (string, error) {
	var parts, missing []string
	for _, s := range sections {
		if _, ok := p.all[s.name]; s.slow && ok {
			figures, err := p.Figures(s.name)
			if err != nil {
				return "", err
			}
			parts = append(parts, "### "+s.title, figures)
		} else if s.slow {
			missing = append(missing, "`"+s.name+"`")
		}
	}
	if len(missing) > 0 {
		parts = slices.Insert(parts, 0, "Not measured for this page: "+strings.Join(missing, ", ")+".")
	}
	return strings.Join(parts, "\n\n"), nil
}

// Losses is the table of the figures in which a peer is ahead.
func (p page) Losses() string { return lossesTable(findLosses(p.all)).String() }

// Missed is the table of the targets missed.
func (p page) Missed() string {
	t := table{{"Section", "Workload", "Target", "Measured"}}
	for _, s := range sections {
		for _, v := range p.all[s.name].Targets {
			if v.Status == target.Missed {
				t = append(t, []string{link(s), v.Workload, v.Target, v.Figure})
			}
		}
	}
	return t.String()
}

func link(s section) string {
	return fmt.Sprintf("[%s](#%s)", s.name, strings.NewReplacer(" ", "-", ",", "").Replace(strings.ToLower(s.title)))
}

// quoted makes a command fit to paste into a shell.
func quoted(line string) string {
	words := strings.Fields(line)
	for i, word := range words {
		if strings.ContainsAny(word, "$|(") {
			words[i] = "'" + word + "'"
		}
	}
	return strings.Join(words, " ")
}
