package deploy

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// crowdedPod already has an entry in each list that a patch adds to.
const crowdedPod = `{
	"initContainers": [{"name": "migrate", "image": "migrate"}],
	"containers": [
		{"name": "proxy", "image": "proxy", "command": ["/proxy"]},
		{"name": "app", "args": ["--port", "80"], "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}],
			"volumeMounts": [{"name": "data", "mountPath": "/data"}]}],
	"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}`

func patchNames(t *testing.T) (names []string) {
	files, _ := filepath.Glob("kubernetes/*.yaml")
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), ".yaml"); name != "example" && !strings.HasSuffix(name, "-rollback") {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		t.Fatal("no patches")
	}
	return names
}

func TestRealRollbacksUndoTheirPatches(t *testing.T) {
	k := newKubectl(t)
	for base, pod := range map[string]string{"example": "{}", "crowded": crowdedPod} {
		t.Run(base, func(t *testing.T) {
			t.Parallel()
			before := k.example(t, pod)
			for _, name := range patchNames(t) {
				patched := k.patch(t, before, name)
				if maps.Equal(fields(t, patched), fields(t, before)) {
					t.Errorf("%s changes nothing", name)
				}
				if after := k.patch(t, patched, name+"-rollback"); !maps.Equal(fields(t, after), fields(t, before)) {
					t.Errorf("%s and its rollback turn\n%s\ninto\n%s", name, before, after)
				}
			}
		})
	}
}

func TestRealPatchesFitKubernetesTypes(t *testing.T) {
	k := newKubectl(t)
	all := k.patch(t, k.example(t, "{}"), patchNames(t)...)
	unknown := k.unknownFields(t, all)
	if minor := k.minorVersion(t); minor < 28 {
		t.Logf("kubectl 1.%d is older than sidecars, so their restartPolicy is not checked", minor)
		unknown = slices.DeleteFunc(unknown, func(path string) bool { return strings.HasSuffix(path, "].restartPolicy") })
	}
	if len(unknown) > 0 {
		t.Errorf("Kubernetes does not know %q", unknown)
	}
	misspelt := strings.Replace(all, "shareProcessNamespace", "shareProcessNameSpace", 1)
	if !slices.Contains(k.unknownFields(t, misspelt), ".spec.template.spec.shareProcessNameSpace") {
		t.Error("a misspelt field passes")
	}
}
