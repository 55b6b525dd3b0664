package doctest

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// Links to other sites are not followed: no test leaves this machine.
func TestLinksLeadSomewhereAndEveryPageHasOne(t *testing.T) {
	pages, linked := manual(t), map[string]bool{}
	for _, p := range pages {
		p.find(link, func(place string, groups []string) {
			if strings.Contains(groups[1], "://") {
				return
			}
			file, anchor, _ := strings.Cut(groups[1], "#")
			target := p.path
			if file != "" {
				target = path.Join(path.Dir(p.path), file)
			}
			linked[target] = linked[target] || target != p.path
			if !exists(target) {
				t.Errorf("%s: there is no %s", place, target)
			} else if anchor != "" && !slices.Contains(anchors(open(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", place, target, anchor)
			}
		})
	}
	for _, p := range pages {
		if p.path != "README.md" && !linked[p.path] {
			t.Errorf("no page links to %s", p.path)
		}
	}
}

// anchors names the headings as GitHub does.
func anchors(p *page) (names []string) {
	p.find(heading, func(_ string, groups []string) {
		title := strings.ToLower(link.ReplaceAllString(groups[2], ""))
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-"))
	})
	return names
}
