package deploy

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom/headroom/internal/testenv"
)

const secret = "a secret with $pace and 'quotes'"

var client = &http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}

// litestream finds what share/internal/litestream/install.sh built. That package is another module's.
func litestream(t *testing.T) string {
	t.Helper()
	const script = "../share/internal/litestream/install.sh"
	program := os.Getenv("HEADROOM_TEST_LITESTREAM")
	if program == "" {
		cache, _ := os.UserCacheDir()
		version := regexp.MustCompile(`(?m)^version=(.*)`).FindSubmatch(readFile(t, script))[1]
		program = filepath.Join(cache, "headroom-rig", "litestream-"+string(version))
	}
	if _, err := os.Stat(program); err != nil {
		t.Fatalf("%v; run %s", err, script)
	}
	return program
}

// A project is share/compose.yaml, brought up under a name of its own.
type project struct {
	t              *testing.T
	name           string
	compose        []string
	container, url string
}

func (p *project) run(args ...string) string {
	p.t.Helper()
	cmd := command(p.t, p.compose[0], slices.Concat(p.compose[1:], []string{"-p", p.name}, args)...)
	cmd.Env = append(os.Environ(), "PS_SHARED_SECRET="+secret, "SHARE_LISTEN=127.0.0.1:",
		"REPLICA_URL=", "LITESTREAM_ACCESS_KEY_ID=", "LITESTREAM_SECRET_ACCESS_KEY=")
	return output(p.t, cmd)
}

func (p *project) up() {
	p.t.Helper()
	p.run("up", "-d")
	p.container = docker(p.t, "ps", "--all", "--quiet", "--filter=label=com.docker.compose.project="+p.name)
	p.url = awaitServer(p.t, p.container)
}

// loseData removes the stopped container and its database, and keeps the replica.
func (p *project) loseData() {
	docker(p.t, "rm", p.container)
	docker(p.t, "volume", "rm", p.name+"_data")
}

// awaitServer returns the URL of the container's server once that is healthy.
func awaitServer(t *testing.T, container string) string {
	t.Helper()
	url := "http://" + docker(t, "port", container, "4001")
	await(t, func() error {
		if _, err := fetch(http.MethodGet, url+"/healthz", "", nil); err != nil {
			return fmt.Errorf("%w\n%s", err, logs(t, container))
		}
		return nil
	})
	return url
}

func fetch(method, url, contentType string, body io.Reader) ([]byte, error) {
	request, err := http.NewRequest(method, url, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", url, response.Status, answer)
	}
	return answer, err
}

type sharedFile struct {
	ID      string
	content []byte
}

func upload(t *testing.T, url string, size int) sharedFile {
	t.Helper()
	file := sharedFile{content: make([]byte, size)}
	rand.Read(file.content)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreateFormFile("file", "random.bin")
	part.Write(file.content)
	form.Close()
	answer, err := fetch(http.MethodPost, url+"/api/entry?lifetime=7d", form.FormDataContentType(), &body)
	if err := errors.Join(err, json.Unmarshal(answer, &file)); err != nil {
		t.Fatal(err)
	}
	return file
}

func (f sharedFile) expectAt(t *testing.T, url string) {
	t.Helper()
	if got, err := fetch(http.MethodGet, url+"/-"+f.ID, "", nil); err != nil || !bytes.Equal(got, f.content) {
		t.Errorf("got %d bytes that are not the %d uploaded: %v", len(got), len(f.content), err)
	}
}

// awaitReplica waits until all that was uploaded so far is in the replica. Litestream sends changes in order, and cannot
// compress random bytes, so it looks for those of one more upload.
func (p *project) awaitReplica() {
	p.t.Helper()
	marker := upload(p.t, p.url, 256).content[100:132]
	await(p.t, func() error {
		archive, _ := command(p.t, "docker", "cp", p.container+":/replica", "-").Output()
		for files := tar.NewReader(bytes.NewReader(archive)); ; {
			header, err := files.Next()
			if err != nil {
				return fmt.Errorf("the upload has not reached the replica:\n%s", logs(p.t, p.container))
			}
			if data, _ := io.ReadAll(files); strings.HasSuffix(header.Name, ".ltx") && bytes.Contains(data, marker) {
				return nil
			}
		}
	})
}

func TestRealShare(t *testing.T) {
	testenv.NeedDocker(t)
	dir := buildContext(t, map[string]string{"headroom-share": testenv.MustBuild(t, "../share/cmd/headroom-share")},
		"deploy/share/Dockerfile", "deploy/share/compose.yaml", "deploy/share/litestream.yml")
	// Only a stage with a name can be removed afterwards.
	buildImage(t, dir, "deploy/share/Dockerfile", "--target=folder")
	image := buildImage(t, dir, "deploy/share/Dockerfile", "--target=share")

	t.Run("image", func(t *testing.T) {
		id := detach(t, "--read-only", "--volume=/data", "--memory=128m", "--publish=127.0.0.1::4001", "--env=PS_SHARED_SECRET="+secret, image)
		url := awaitServer(t, id)
		upload(t, url, 1<<20).expectAt(t, url)
	})

	t.Run("compose", func(t *testing.T) {
		p := &project{t: t, name: uniqueName(), compose: []string{"docker", "compose"}}
		if exec.Command("docker", "compose", "version").Run() != nil {
			needTool(t, "docker-compose", "docker-compose")
			p.compose = []string{"docker-compose"}
		}
		p.compose = append(p.compose, "-f", filepath.Join(dir, "deploy/share/compose.yaml"))
		writeFile(t, filepath.Join(dir, "litestream"), readFile(t, litestream(t)))
		t.Cleanup(func() { p.run("down", "--volumes", "--rmi=local") })

		p.up()
		expect(t, logs(t, p.container), `limit_bytes=268435456`)
		expect(t, docker(t, "inspect", "--format={{.Config.User}} {{.HostConfig.ReadonlyRootfs}}", p.container), "^65532:65532 true$")
		beforeKill := upload(t, p.url, 8<<20)
		p.awaitReplica()
		docker(t, "kill", p.container)
		docker(t, "wait", p.container)
		p.loseData()

		p.up()
		expect(t, logs(t, p.container), "restore completed")
		beforeKill.expectAt(t, p.url)
		// Once Litestream has opened the database, a stop needs no wait: it sends the rest.
		p.awaitReplica()
		beforeStop := upload(t, p.url, 8<<20)
		docker(t, "stop", p.container)
		if status := docker(t, "wait", p.container); status != "0" {
			t.Errorf("a stop ends with status %s:\n%s", status, logs(t, p.container))
		}
		p.loseData()

		p.up()
		beforeKill.expectAt(t, p.url)
		beforeStop.expectAt(t, p.url)
	})
}
