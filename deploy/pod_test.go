package deploy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/bytesize"
)

// podSpec is as much of a pod as Docker can replay. A manifest with any other field fails the test.
type podSpec struct {
	ShareProcessNamespace      bool
	SecurityContext            identity
	InitContainers, Containers []containerSpec
	Volumes                    []struct {
		Name     string
		EmptyDir *struct{}
	}
}

type identity struct{ RunAsUser, RunAsGroup int }

type containerSpec struct {
	Name, Image, RestartPolicy string
	Command, Args              []string
	Env                        []struct{ Name, Value string }
	VolumeMounts               []struct {
		Name, MountPath string
		ReadOnly        bool
	}
	Resources       struct{ Requests, Limits struct{ CPU, Memory string } } // only the memory limit is replayed
	SecurityContext struct {
		identity
		RunAsNonRoot, ReadOnlyRootFilesystem, AllowPrivilegeEscalation bool

		Capabilities   struct{ Drop []string }
		SeccompProfile struct{ Type string } // RuntimeDefault is Docker's default
	}
}

// A pod does with Docker what the kubelet does with a Deployment's pod.
type pod struct {
	podSpec
	t       *testing.T
	images  map[string]string // by their names in the manifest
	volumes map[string]string
	sandbox string
}

// imageOf returns an image that holds only the binary, at /name, which is its ENTRYPOINT.
func imageOf(t *testing.T, name, binary string) string {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, name), readFile(t, binary))
	writeFile(t, filepath.Join(dir, "Dockerfile"), fmt.Appendf(nil, "FROM scratch\nCOPY %s /\nENTRYPOINT [%q]\n", name, "/"+name))
	return buildImage(t, dir, "Dockerfile")
}

func newPod(t *testing.T, deployment string, images map[string]string) *pod {
	t.Helper()
	var outer struct {
		Spec struct {
			Template struct{ Spec json.RawMessage }
		}
	}
	if err := json.Unmarshal([]byte(deployment), &outer); err != nil {
		t.Fatal(err)
	}
	p := &pod{t: t, images: images, volumes: map[string]string{}}
	decoder := json.NewDecoder(strings.NewReader(string(outer.Spec.Template.Spec)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p.podSpec); err != nil {
		t.Fatalf("cannot replay the pod: %v", err)
	}
	for _, volume := range p.Volumes {
		// As the kubelet makes an emptyDir: root's, and open to all.
		name := docker(t, "volume", "create", uniqueName())
		t.Cleanup(func() { docker(t, "volume", "rm", name) })
		docker(t, "run", "--rm", "--network=none", "--volume="+name+":/volume", images["busybox"], "chmod", "777", "/volume")
		p.volumes[volume.Name] = name
	}
	if p.ShareProcessNamespace {
		p.sandbox = detach(t, "--network=none", images["busybox"], "sleep", "600")
	}
	return p
}

// start starts a new container for the one of that name, as a restart does too, and returns its ID.
func (p *pod) start(name string) string {
	p.t.Helper()
	all := slices.Concat(p.InitContainers, p.Containers)
	c := all[slices.IndexFunc(all, func(c containerSpec) bool { return c.Name == name })]
	security := c.SecurityContext
	limit, err := bytesize.Parse(c.Resources.Limits.Memory)
	if err != nil {
		p.t.Fatal(err)
	}
	args := []string{
		"--network=none", fmt.Sprint("--memory=", limit), fmt.Sprint("--memory-swap=", limit),
		fmt.Sprint("--read-only=", security.ReadOnlyRootFilesystem),
		fmt.Sprint("--security-opt=no-new-privileges:", !security.AllowPrivilegeEscalation),
	}
	if user := cmp.Or(security.identity, p.SecurityContext); user != (identity{}) {
		args = append(args, fmt.Sprintf("--user=%d:%d", user.RunAsUser, user.RunAsGroup))
	}
	for _, capability := range security.Capabilities.Drop {
		args = append(args, "--cap-drop="+capability)
	}
	for _, variable := range c.Env {
		args = append(args, "--env="+variable.Name+"="+variable.Value)
	}
	for _, mount := range c.VolumeMounts {
		if p.volumes[mount.Name] == "" {
			p.t.Fatalf("%s mounts %q, which the pod lacks", name, mount.Name)
		}
		args = append(args, fmt.Sprintf("--mount=source=%s,target=%s,readonly=%t", p.volumes[mount.Name], mount.MountPath, mount.ReadOnly))
	}
	if p.sandbox != "" {
		args = append(args, "--pid=container:"+p.sandbox)
	}
	// Like a command in Kubernetes, --entrypoint also drops the image's CMD.
	if len(c.Command) > 0 {
		return detach(p.t, slices.Concat(args, []string{"--entrypoint=" + c.Command[0], p.images[c.Image]}, c.Command[1:], c.Args)...)
	}
	return detach(p.t, slices.Concat(args, []string{p.images[c.Image]}, c.Args)...)
}

// finish runs a container to its end, which must be that exit status, and returns its log.
func (p *pod) finish(name, status string) string {
	p.t.Helper()
	id := p.start(name)
	if got := docker(p.t, "wait", id); got != status {
		p.t.Fatalf("%s ended with status %s, want %s:\n%s", name, got, status, logs(p.t, id))
	}
	return logs(p.t, id)
}
