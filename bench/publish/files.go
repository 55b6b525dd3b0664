package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
)

// files are the paths of the data and of its page.
type files struct{ data, page string }

func (f files) load() (results, error) {
	all := results{}
	text, err := os.ReadFile(f.data)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil || all == nil {
		return nil, fmt.Errorf("%s holds no sections (%v): restore it, or delete it and measure them all", f.data, err)
	}
	return all, nil
}

// insideRow is a line break within a row or a target. Without them, a diff shows a line for each.
var insideRow = regexp.MustCompile(`\n(\t{4,}|\t{3}(\}))`)

// save writes the data first, so that no fault in rendering costs a measurement.
func (f files) save(all results) error {
	if len(all) == 0 {
		return fmt.Errorf("%s has no figures to render: run it without -render", f.data)
	}
	text, err := json.MarshalIndent(all, "", "\t")
	if err != nil {
		return err
	}
	if err := replace(f.data, append(insideRow.ReplaceAll(text, []byte("$2")), '\n')); err != nil {
		return err
	}
	page, err := render(all)
	if err != nil {
		return err
	}
	return replace(f.page, page)
}

// replace leaves the old content if the disk is full, as it may be after a benchmark.
func replace(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return errors.Join(err, os.Remove(path+".new"))
	}
	return os.Rename(path+".new", path)
}
