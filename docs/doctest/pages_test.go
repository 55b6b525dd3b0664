package doctest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/headroom/headroom"

var root, _ = filepath.Abs("../..")

// A page is a Markdown file, as far as the manual uses the format.
type page struct {
	path   string // from the root, with slashes
	prose  string // with the blocks' lines left empty
	blocks []block
}

type block struct {
	page             *page
	line             int
	language, text   string
	marker, argument string // of the comment before it
}

func (b block) String() string { return fmt.Sprintf("%s:%d", b.page.path, b.line) }

var (
	fence    = regexp.MustCompile("^([ >]*)(```+|~~~+)\\s*(\\S*)")
	marker   = regexp.MustCompile(`^\s*<!-- (output of|input of|file): (.+) -->$`)
	codeSpan = regexp.MustCompile("`([^`]+)`")
	heading  = regexp.MustCompile(`(?m)^(#+) (.+)$`)
)

func parsePage(path, text string) (*page, error) {
	p, lines := &page{path: path}, strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		opening := fence.FindStringSubmatch(lines[i])
		if opening == nil {
			continue
		}
		b := block{page: p, line: i + 1, language: opening[3]}
		if m := marker.FindStringSubmatch(lines[max(i-1, 0)]); m != nil {
			b.marker, b.argument, lines[i-1] = m[1], m[2], ""
		}
		for lines[i], i = "", i+1; i < len(lines) && strings.Trim(lines[i], " >") != opening[2]; i++ {
			b.text += strings.TrimPrefix(lines[i], opening[1]) + "\n"
			lines[i] = ""
		}
		if i == len(lines) {
			return nil, fmt.Errorf("%v: the block is never closed", b)
		}
		lines[i] = ""
		p.blocks = append(p.blocks, b)
	}
	p.prose = strings.Join(lines, "\n")
	return p, nil
}

// find calls visit with the place and the groups of each match in the prose.
func (p *page) find(pattern *regexp.Regexp, visit func(place string, groups []string)) {
	for _, at := range pattern.FindAllStringIndex(p.prose, -1) {
		place := fmt.Sprintf("%s:%d", p.path, 1+strings.Count(p.prose[:at[0]], "\n"))
		visit(place, pattern.FindStringSubmatch(p.prose[at[0]:at[1]]))
	}
}

// section returns the prose under a heading, up to the next that is no deeper.
func (p *page) section(t *testing.T, title string) string {
	t.Helper()
	start, depth := -1, 0
	for _, at := range heading.FindAllStringSubmatchIndex(p.prose, -1) {
		if start >= 0 && at[3]-at[2] <= depth {
			return p.prose[start:at[0]]
		}
		if start < 0 && p.prose[at[4]:at[5]] == title {
			start, depth = at[1], at[3]-at[2]
		}
	}
	if start < 0 {
		t.Errorf("%s has no section %q: add it", p.path, title)
		return ""
	}
	return p.prose[start:]
}

func manual(t *testing.T) (pages []*page) {
	t.Helper()
	paths := []string{"README.md", "CONTRIBUTING.md", "SECURITY.md"}
	for _, dir := range []string{"docs", "share", "bench"} {
		paths = append(paths, files(t, dir, ".md")...)
	}
	for _, path := range paths {
		pages = append(pages, open(t, path))
	}
	return pages
}

func open(t *testing.T, path string) *page {
	t.Helper()
	p, err := parsePage(path, read(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func exists(path string) bool {
	_, err := os.Stat(filepath.Join(root, path))
	return err == nil
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n") // as Git may check it out on Windows
}

// files lists those below dir whose names end in suffix, without test data.
func files(t *testing.T, dir, suffix string) (paths []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(root), dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, suffix):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// all returns the first group of each match.
func all(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
