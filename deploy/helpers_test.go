// Package deploy holds no code. Its tests run the files beside them with the real tools.
package deploy

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom/headroom/internal/testenv"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = 2 * time.Minute

// needTool skips the test unless real parts are asked for, and fails it if the tool is missing then.
func needTool(t *testing.T, tool, debianPackage string) {
	t.Helper()
	if os.Getenv("HEADROOM_TEST_LIMITS") != "1" {
		t.Skipf("needs %s: set HEADROOM_TEST_LIMITS=1", tool)
	}
	if _, err := exec.LookPath(tool); err != nil {
		t.Fatalf("%v; Debian has it in %s", err, debianPackage)
	}
}

// command is a command with a time limit. It also works in a cleanup, after the test's context has ended.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, name, args...)
}

// output returns the standard output of a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func docker(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, command(t, "docker", args...))
}

// detach starts a container that lasts no longer than the test, and returns its ID.
func detach(t *testing.T, args ...string) string {
	t.Helper()
	id := docker(t, append([]string{"create"}, args...)...)
	t.Cleanup(func() { docker(t, "rm", "--force", "--volumes", id) })
	docker(t, "start", id)
	return id
}

// logs returns both streams of a container.
func logs(t *testing.T, container string) string {
	out, _ := command(t, "docker", "logs", container).CombinedOutput()
	return string(out)
}

func expect(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("no %q in:\n%s", pattern, text)
		}
	}
}

// await repeats try until it succeeds.
func await(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if err := try(); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func awaitLog(t *testing.T, container, text string) {
	t.Helper()
	await(t, func() error {
		if log := logs(t, container); !strings.Contains(log, text) {
			return errors.New("no " + text + " in:\n" + log)
		}
		return nil
	})
}

func uniqueName() string { return "headroom-deploy-" + strings.ToLower(rand.Text()[:10]) }

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o755), os.Chmod(path, 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

// buildContext lays out the given files of the repository, and binaries by their names, as a clone has them.
func buildContext(t *testing.T, binaries map[string]string, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range append(files, ".dockerignore") {
		writeFile(t, filepath.Join(dir, name), readFile(t, filepath.Join("..", name)))
	}
	for name, path := range binaries {
		writeFile(t, filepath.Join(dir, name), readFile(t, path))
	}
	return dir
}

// buildImage returns the name of an image that lasts as long as the test.
func buildImage(t *testing.T, dir, dockerfile string, flags ...string) string {
	t.Helper()
	name := uniqueName()
	docker(t, append([]string{"build", "--force-rm", "-f", filepath.Join(dir, dockerfile), "-t", name, dir}, flags...)...)
	t.Cleanup(func() { docker(t, "rmi", name) })
	return name
}

func headroomImage(t *testing.T) string {
	t.Helper()
	binaries := map[string]string{"headroom": testenv.MustBuild(t, "../cmd/headroom")}
	return buildImage(t, buildContext(t, binaries, "deploy/Dockerfile"), "deploy/Dockerfile")
}
