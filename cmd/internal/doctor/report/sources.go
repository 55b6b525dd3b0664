package report

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// mostSources bounds each list of sources in text. JSON has them all.
const mostSources = 12

// WriteProblems names each source that was skipped, in whole or in part, and says why.
func (d Diagnosis) WriteProblems(w io.Writer) error {
	var text strings.Builder
	for _, problem := range d.problems() {
		text.WriteString("headroom: skipped " + problem + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (d Diagnosis) problems() (list []string) {
	count := 0
	for _, source := range d.Sources {
		if source.Problem == "" {
			continue
		}
		if count++; count > mostSources {
			continue
		}
		part := ""
		if len(source.Formats) > 0 {
			part = "a part of "
		}
		list = append(list, part+tty.Safe(source.Name)+": "+tty.Safe(source.Problem))
	}
	if count > mostSources {
		list = append(list, fmt.Sprintf("%d more, which --json lists", count-mostSources))
	}
	return list
}

// sharedFolder returns the folder, with its slash, that every source is in, so that it need not be repeated.
func sharedFolder(sources []evidence.Source) string {
	if len(sources) == 0 {
		return ""
	}
	folder, _ := path.Split(sources[0].Name)
	for _, source := range sources {
		for !strings.HasPrefix(source.Name, folder) {
			folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	return folder
}

// A sourceGroup is the sources that hold the same formats. Its fields are exported for the page's layout.
type sourceGroup struct {
	Names   string
	Formats string
}

// groupSources names a few sources of each sort, without their shared folder.
func groupSources(sources []evidence.Source, folder string) []sourceGroup {
	var sorts []string
	names := map[string][]string{}
	for _, source := range sources {
		if sort := strings.Join(source.Formats, ", "); sort != "" {
			if names[sort] == nil {
				sorts = append(sorts, sort)
			}
			names[sort] = append(names[sort], strings.TrimPrefix(source.Name, folder))
		}
	}
	return each(sorts, func(sort string) sourceGroup {
		list := names[sort]
		if len(list) > 3 {
			return sourceGroup{fmt.Sprintf("%s and %d more", list[0], len(list)-1), sort}
		}
		return sourceGroup{strings.Join(list, ", "), sort}
	})
}

func (p *page) read(sources []evidence.Source, folder string) {
	groups := groupSources(sources, folder)
	if len(groups) == 0 {
		return
	}
	p.Gap()
	p.Label = "Read"
	if len(sources) == 1 {
		groups[0].Names = sources[0].Name
	} else if folder != "" {
		p.Row(tty.Span{Text: "In " + folder, Colour: tty.Faint, Whole: true})
	}
	for _, k := range groups[:min(len(groups), mostSources)] {
		p.Row(tty.Span{Text: k.Names + ": " + k.Formats, Colour: tty.Faint})
	}
	if more := len(groups) - mostSources; more > 0 {
		p.Row(tty.Span{Text: fmt.Sprintf("and %d more sorts, which --json lists", more), Colour: tty.Faint})
	}
}
