package deploy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A kubectl works on manifests, which it returns as JSON, with no cluster.
type kubectl struct{ env []string }

func newKubectl(t *testing.T) kubectl {
	t.Helper()
	needTool(t, "kubectl", "kubernetes-client")
	// Some builds ask the cluster for its version even with --local. They must not reach the user's, or a default.
	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	home := t.TempDir()
	config := writeFile(t, filepath.Join(home, "config"), fmt.Appendf(nil, `{
		"apiVersion": "v1", "kind": "Config", "current-context": "none",
		"clusters": [{"name": "none", "cluster": {"server": %q}}],
		"contexts": [{"name": "none", "context": {"cluster": "none"}}]}`, nowhere.URL))
	return kubectl{env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "KUBECONFIG=" + config}}
}

func (k kubectl) run(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	cmd := command(t, "kubectl", append(args, "-o", "json")...)
	cmd.Env, cmd.Stdin = k.env, strings.NewReader(stdin)
	return output(t, cmd)
}

// patch applies files of kubernetes/, by their names without the ending.
func (k kubectl) patch(t *testing.T, manifest string, names ...string) string {
	t.Helper()
	for _, name := range names {
		manifest = k.run(t, manifest, "patch", "--local", "-f", "-", "--patch-file", "kubernetes/"+name+".yaml")
	}
	return manifest
}

// example returns example.yaml with a patch of the test's own to its pod.
func (k kubectl) example(t *testing.T, pod string) string {
	t.Helper()
	return k.run(t, "", "patch", "--local", "-f", "kubernetes/example.yaml", "-p", `{"spec": {"template": {"spec": `+pod+`}}}`)
}

// unknownFields lists what is lost on a way through Kubernetes' own Go types, into which "kubectl set" decodes.
// A value of the wrong type fails the test.
func (k kubectl) unknownFields(t *testing.T, manifest string) (unknown []string) {
	t.Helper()
	typed := fields(t, k.run(t, manifest, "set", "serviceaccount", "--local", "-f", "-", "any"))
	for path, value := range fields(t, manifest) {
		if !reflect.DeepEqual(typed[path], value) {
			unknown = append(unknown, path)
		}
	}
	slices.Sort(unknown)
	return unknown
}

func (k kubectl) minorVersion(t *testing.T) int {
	t.Helper()
	minor, err := strconv.Atoi(strings.TrimSuffix(fmt.Sprint(fields(t, k.run(t, "", "version", "--client"))[".clientVersion.minor"]), "+"))
	if err != nil {
		t.Fatal(err)
	}
	return minor
}

// fields maps the path of each value to the value. An empty list counts as none, as it does to Kubernetes.
func fields(t *testing.T, manifest string) map[string]any {
	t.Helper()
	var root any
	if err := json.Unmarshal([]byte(manifest), &root); err != nil {
		t.Fatalf("%v in %q", err, manifest)
	}
	found := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			found[path] = "object"
			for key, inner := range value {
				walk(path+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			found[path] = value
		}
	}
	walk("", root)
	return found
}
