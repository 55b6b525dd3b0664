package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// peerModules are what headroom is measured against, and the SQLite of the file-sharing servers.
var peerModules = []string{"github.com/KimMachineGun/automemlimit", "github.com/klauspost/compress", "golang.org/x/sync", "modernc.org/sqlite"}

var cpuModel = regexp.MustCompile(`model name\s*: (.*)`)

// setup describes the machine and the versions. The machine is Docker's, which the commands need to be this one.
func (c checkout) setup(ctx context.Context) (string, error) {
	docker, err := c.output(ctx, "docker", "info", "--format", "{{.MemTotal}} {{.KernelVersion}} {{.ServerVersion}} {{.CgroupVersion}}")
	if err != nil {
		return "", fmt.Errorf("it needs Docker: %w", err)
	}
	var memory float64
	var kernel, version, cgroups string
	if _, err := fmt.Sscan(docker, &memory, &kernel, &version, &cgroups); err != nil {
		return "", fmt.Errorf("docker info printed %q: %w", docker, err)
	}
	modules, err := c.output(ctx, "go", append([]string{"list", "-m"}, peerModules...)...)
	if err != nil {
		return "", fmt.Errorf("go list -m: %w", err)
	}
	model := runtime.GOARCH
	cpus, _ := os.ReadFile("/proc/cpuinfo") // not every system has a name for it
	if match := cpuModel.FindSubmatch(cpus); match != nil {
		model = fmt.Sprintf("%s (%s)", match[1], model)
	}
	kernel, _, _ = strings.Cut(kernel, "-")
	return fmt.Sprintf("%s: %d cores of %s, %.0f GiB, Linux %s, Docker %s on cgroup v%s; %s, %s",
		time.Now().UTC().Format("January 2006"), runtime.NumCPU(), model, memory/(1<<30), kernel, version, cgroups,
		runtime.Version(), strings.NewReplacer("\n", ", ", "github.com/", "").Replace(modules)), nil
}
