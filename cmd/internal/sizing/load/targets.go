package load

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	vegeta "github.com/tsenart/vegeta/v12/lib"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/cmd/internal/ui/tty"
)

// The bounds on a file of targets. A body that it names with @ may have any size.
const (
	MaxTargetsSize = 64 << 20
	MaxTargets     = 100_000
)

var (
	requestLine = regexp.MustCompile(`^(?:([A-Za-z-]+)\s+)?((?i:https?)://.*?)(?:\s+HTTP/[\d.]+)?$`)
	errTooLarge = fmt.Errorf("it has more than %d MiB; name a large body with @FILE, which is streamed", MaxTargetsSize>>20)
)

// Defaults are what a target lacks.
type Defaults struct {
	Header http.Header // a target's own header replaces one of the same name
	Body   Body
	Folder string // where to look for a body's file, if it is not under the working directory
}

// ReadTargets reads targets in either of vegeta's formats, which it tells apart by content.
// An error names the line, and does not repeat it.
//
// The text format is read here, since vegeta's reader loads each body whole, takes a request after a comment
// for a header, and stops without a word at a long line.
func ReadTargets(r io.Reader, defaults Defaults) ([]Target, error) {
	limited := &io.LimitedReader{R: r, N: MaxTargetsSize + 1}
	lines := bufio.NewScanner(files.Text(limited))
	lines.Buffer(nil, MaxTargetsSize)
	list := targetList{defaults: defaults}
	for number := 1; lines.Scan() && limited.N > 0; number++ {
		if err := list.add(strings.TrimSpace(lines.Text())); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if len(list.targets) > MaxTargets {
			return nil, fmt.Errorf("it has more than %d targets", MaxTargets)
		}
	}
	switch {
	case limited.N == 0 || errors.Is(lines.Err(), bufio.ErrTooLong):
		return nil, errTooLarge
	case lines.Err() != nil:
		return nil, lines.Err()
	case len(list.targets) == 0:
		return nil, errors.New("it has no targets; write one a line, as in: GET http://localhost:8080/")
	}
	for i := range list.targets {
		header := http.Header{}
		maps.Copy(header, defaults.Header)
		maps.Copy(header, list.targets[i].Header)
		list.targets[i].Header = header
	}
	return list.targets, nil
}

type targetList struct {
	defaults Defaults
	targets  []Target
	open     bool // whether headers and a body may follow for the last target
}

func (l *targetList) add(line string) error {
	switch {
	case line == "":
		l.open = false
		return nil
	case line[0] == '#':
		return nil
	case line[0] == '{' && !l.open:
		return l.addJSON(line)
	}
	if match := requestLine.FindStringSubmatch(line); match != nil {
		target, err := NewTarget(match[1], match[2], nil, l.defaults.Body)
		l.targets, l.open = append(l.targets, target), true
		return err
	}
	if !l.open {
		return errors.New("expected a request such as GET http://localhost:8080/, with its headers and @FILE on the very next lines")
	}
	target := &l.targets[len(l.targets)-1]
	if path, isBody := strings.CutPrefix(line, "@"); isBody {
		var err error
		target.Body, err = FileBody(l.locate(strings.TrimSpace(path)))
		l.open = false
		return err
	}
	name, value, isHeader := strings.Cut(line, ":")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !isHeader || endpoint.CheckHeader(name, value) != nil {
		return errors.New("expected a header (Name: value), a body (@FILE) or a request (GET http://...)")
	}
	target.Header.Add(name, value)
	return nil
}

func (l *targetList) addJSON(line string) error {
	var read vegeta.Target
	// vegeta's reader drops a key that it does not know, and whatever follows the object.
	object := json.NewDecoder(strings.NewReader(line))
	object.DisallowUnknownFields()
	if err := object.Decode(&read); err != nil || object.InputOffset() < int64(len(line)) {
		const form = `expected one object a line, as in {"method": "POST", "url": "http://...", "header": {"Name": ["value"]}, "body": "BASE64"}`
		if key, unknown := strings.CutPrefix(fmt.Sprint(err), "json: unknown field "); unknown {
			return fmt.Errorf("the key %s is unknown; %s", tty.Shorten(key, 40), form)
		}
		return errors.New(form) // a syntax error quotes the input
	}
	if read.Method == "" {
		return vegeta.ErrNoMethod
	} else if read.URL == "" {
		return vegeta.ErrNoURL
	}
	body := l.defaults.Body
	if len(read.Body) > 0 {
		body = bytesBody(read.Body)
	}
	target, err := NewTarget(read.Method, read.URL, read.Header, body)
	l.targets = append(l.targets, target)
	return err
}

func (l *targetList) locate(path string) string {
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		return filepath.Join(l.defaults.Folder, path)
	}
	return path
}
