package budget

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/headroom/headroom/cmd/internal/ui/files"
	"github.com/headroom/headroom/internal/bytesize"
)

const (
	baselineVersion = 1
	draftPrefix     = ".baseline-"
	maxBaselineSize = bytesize.MiB
)

// A baseline is the file's content. It has no date, so that it changes only with the figures.
type baseline struct {
	Version  int             `json:"headroom_baseline"`
	Workload string          `json:"workload"`
	Figures  map[Name]Figure `json:"figures"`
}

func readBaseline(path string) (b baseline, _ error) {
	text, err := files.ReadText(path, maxBaselineSize)
	if errors.Is(err, fs.ErrNotExist) {
		return b, fmt.Errorf("the baseline %s does not exist; write it with --save-baseline", path)
	} else if err == nil {
		b, err = parseBaseline(text)
	}
	if err != nil {
		return b, fmt.Errorf("the baseline %s: %w", path, err)
	}
	return b, nil
}

func parseBaseline(text []byte) (baseline, error) {
	const remedy = "write a new one with --save-baseline"
	var b baseline
	err := json.Unmarshal(text, &b)
	switch {
	case b.Version > baselineVersion:
		return b, fmt.Errorf("it has version %d and this headroom reads version %d; upgrade headroom, or %s", b.Version, baselineVersion, remedy)
	case err != nil:
		return b, fmt.Errorf("%w; %s", err, remedy)
	case b.Version != baselineVersion:
		return b, errors.New("it was not written by headroom; " + remedy)
	case len(b.Figures) == 0:
		return b, errors.New("it has no figures; " + remedy)
	}
	for name, figure := range b.Figures {
		if !figure.known() || figure.Bytes < 0 || figure.Bytes > bytesize.Max {
			return b, fmt.Errorf("its figure %q needs a size in bytes and a basis; %s", name, remedy)
		}
	}
	return b, nil
}

// checkWritable also keeps a mistyped path from replacing a file of another kind.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() || info.Size() > 0 && !looksLikeBaseline(path) {
			return fmt.Errorf("%s exists and is not a baseline; remove it, or save to another file", path)
		}
	}
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return fmt.Errorf("cannot save the baseline in %s: %w", filepath.Dir(path), files.Cause(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func looksLikeBaseline(path string) bool {
	text, _ := files.ReadText(path, maxBaselineSize)
	return bytes.Contains(text, []byte(`"headroom_baseline"`))
}

// writeBaseline replaces the file in one step, so that a failure leaves the old one.
func writeBaseline(path string, m Measurement) error {
	b := baseline{Version: baselineVersion, Workload: m.Workload, Figures: map[Name]Figure{}}
	for name, figure := range m.Figures {
		if figure.known() {
			b.Figures[name] = figure
		}
	}
	if len(b.Figures) == 0 {
		return fmt.Errorf("no baseline was saved, as the peak %s", m.Figures[Peak].whyMissing())
	}
	text, err := json.MarshalIndent(b, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(path, draftPrefix, 0o644, bytes.NewReader(append(text, '\n')))
}
