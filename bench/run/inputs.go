package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

const unpack = `apt-get download esbuild hugo libsass1 libwebp7 prometheus rclone && for deb in *.deb; do dpkg-deb -x "$deb" . || exit; done`

// debianSpec returns a container with Debian's binaries under /debian, the host's C library, and Go under /go.
func (b *bench) debianSpec(ctx context.Context) (testenv.Spec, error) {
	if b.debian == "" {
		b.debian = filepath.Join(b.Dir, "debian")
		cmd := exec.CommandContext(ctx, "sh", "-c", `mkdir "$0" && cd "$0" && `+unpack, b.debian)
		if out, err := cmd.CombinedOutput(); err != nil {
			return testenv.Spec{}, fmt.Errorf("unpacking Debian's packages: %w: %s", err, out)
		}
	}
	libraries, _ := filepath.Glob(filepath.Join(b.debian, "usr/lib/*-linux-gnu"))
	if len(libraries) != 1 {
		return testenv.Spec{}, fmt.Errorf("%s does not hold the packages; there, run: %s", b.debian, unpack)
	}
	goRoot, err := testenv.GoRoot()
	mounts := b.with("/debian", b.debian)
	mounts["/go"], mounts["/lib"], mounts["/lib64"] = goRoot, "/usr/lib", "/usr/lib64"
	return testenv.Spec{
		Mounts: mounts, User: "1000", Disk: true, Timeout: 2 * time.Minute,
		Env: []string{"HOME=/data", "GOROOT=/go", "LD_LIBRARY_PATH=/debian/usr/lib/" + filepath.Base(libraries[0])},
	}, err
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// writeInputs makes the work of the programs, and returns its folder.
func writeInputs(dir string, programs []string) (_ string, err error) {
	dir = filepath.Join(dir, "input")
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}

	const modules = 400
	write("js/main.js", lines(modules, func(i int) string { return fmt.Sprintf("export * as m%d from './m%[1]d.js'", i) }))
	for module := range modules {
		write(fmt.Sprintf("js/m%d.js", module), lines(100, func(i int) string {
			return fmt.Sprintf("export function f%d(rows, key) { let sum = %d; for (const row of rows) { if (row[key] > %[1]d) sum += row.price * row.count } return {sum, key} }", i, module)
		}))
	}

	write("site/config.toml", "baseURL = 'http://localhost/'\nresourceDir = '/data/resources'\n")
	write("site/layouts/_default/single.html", "<title>{{ .Title }}</title>{{ .TableOfContents }}{{ .Content }}")
	write("site/layouts/_default/list.html", "{{ range .Pages }}<a href='{{ .Permalink }}'>{{ .Title }}</a>{{ .Summary }}{{ end }}")
	for page := range 1200 {
		write(fmt.Sprintf("site/content/s%d/p%d.md", page%20, page), fmt.Sprintf("---\ntitle: Page %d\ntags: [t%d]\n---\n", page, page%50)+
			lines(25, func(i int) string {
				return fmt.Sprintf("## Part %d\n\nSome *text* with [a link](/s1/p%d/) and `code`, long enough to be a paragraph.\n\n- one\n- two\n", i, page)
			}))
	}

	for file := 0; file < 60_000 && slices.Contains(programs, "rclone"); file++ {
		write(fmt.Sprintf("files/photo-%06d.jpg", file), "")
	}

	write("rules.yml", "groups:\n"+lines(300, func(group int) string {
		return fmt.Sprintf("- name: g%d\n  rules:\n", group) + lines(20, func(i int) string {
			return fmt.Sprintf("  - alert: A%d_%d\n    expr: sum by (job) (rate(errors_total{code=\"%[2]d\"}[5m])) > 1\n    for: 5m\n"+
				"    labels: {severity: page}\n    annotations: {summary: '{{ $labels.job }} fails'}", group, i)
		})
	}))
	return dir, err
}
