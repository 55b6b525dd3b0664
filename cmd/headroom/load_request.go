package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom/headroom/cmd/internal/observe/endpoint"
	"github.com/headroom/headroom/cmd/internal/sizing/load"
)

// requestFlags say what to send.
type requestFlags struct {
	targets, method, body, upload, formField string
	headers                                  []string
}

func (f *requestFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.targets, "targets", "", "read the requests from this `FILE` in either of vegeta's formats; - is standard input")
	flags.StringVarP(&f.method, "method", "X", "", "the `METHOD` for a URL (default GET, or POST with a body)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send this `HEADER`, as 'Name: value'; may be repeated")
	flags.StringVar(&f.body, "body", "", "stream this `FILE` as each request's body")
	flags.StringVar(&f.upload, "upload", "", "stream this `SIZE` of random bytes as each request's body")
	flags.StringVar(&f.formField, "form-field", "", "send the body as a file in a multipart form, under this `NAME`")
}

func (f *requestFlags) read(cmd *cobra.Command, urls []string) ([]load.Target, error) {
	defaults, err := f.defaults(cmd)
	switch {
	case err != nil:
		return nil, err
	case len(urls) == 0 && f.targets == "":
		return nil, usageErrorf("give a URL, or a file of targets with --targets")
	case f.targets != "" && (len(urls) > 0 || f.method != ""):
		return nil, usageErrorf("--targets names the URLs and the methods, so give neither beside it")
	case f.targets != "":
		targets, err := f.readFile(cmd, defaults)
		if err != nil {
			return nil, usageErrorf("--targets: %w", err)
		}
		return targets, nil
	}
	targets := make([]load.Target, len(urls))
	for i, url := range urls {
		if err := checkAddress(url); err != nil {
			return nil, usageErrorf("argument %d: %w", i+1, err)
		}
		if targets[i], err = load.NewTarget(f.method, url, defaults.Header, defaults.Body); err != nil {
			return nil, usageErrorf("argument %d: %w", i+1, err)
		}
	}
	return targets, nil
}

// checkAddress keeps a stray word, such as a file's name or a flag's value, from being taken for a host and put under load.
func checkAddress(argument string) error {
	if !strings.Contains(argument, ":") {
		return errors.New("a URL needs a scheme or a port, as in http://localhost:8080/; give a file of targets with --targets")
	}
	return nil
}

func (f *requestFlags) defaults(cmd *cobra.Command) (d load.Defaults, err error) {
	if d.Header, err = endpoint.ParseHeaders(f.headers); err != nil {
		return d, usageErrorf("--header: %w", err)
	}
	size, err := positiveSizeFlag(cmd, "upload")
	switch {
	case err != nil:
		return d, err
	case size > 0 && f.body != "":
		return d, usageErrorf("give --body or --upload, not both")
	case size > 0:
		d.Body = load.RandomBody(size)
	case f.body != "":
		if d.Body, err = load.FileBody(f.body); err != nil {
			return d, usageErrorf("--body: %w", err)
		}
	case f.formField != "":
		return d, usageErrorf("--form-field needs --body or --upload")
	}
	if f.formField != "" {
		var contentType string
		d.Body, contentType = d.Body.AsForm(f.formField, filepath.Base(cmp.Or(f.body, "upload.bin")))
		d.Header.Set("Content-Type", contentType)
	}
	return d, nil
}

func (f *requestFlags) readFile(cmd *cobra.Command, defaults load.Defaults) ([]load.Target, error) {
	if f.targets == "-" {
		return load.ReadTargets(cmd.InOrStdin(), defaults)
	}
	file, err := os.Open(f.targets)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defaults.Folder = filepath.Dir(f.targets)
	return load.ReadTargets(file, defaults)
}
