package web

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tusd "github.com/tus/tusd/v2/pkg/handler"
)

func (c client) tus() client { return c.with("Tus-Resumable", "1.0.0") }

func (c client) create(endpoint string, size int, metadata map[string]string) answer {
	return c.tus().with("Upload-Length", strconv.Itoa(size), "Upload-Metadata", tusd.SerializeMetadataHeader(metadata)).do("POST", endpoint, "")
}

func (c client) at(offset int) client {
	return c.tus().with("Upload-Offset", strconv.Itoa(offset), "Content-Type", "application/offset+octet-stream")
}

func (s *site) location(created answer) string {
	s.t.Helper()
	return strings.TrimPrefix(created.is(201).Header.Get("Location"), s.url)
}

func TestUploadInPieces(t *testing.T) {
	s := newSite(t)
	content := noise(300_000)
	s.anyone.do("OPTIONS", "/api/uploads", "").is(200).has("Tus-Extension", "creation,creation-with-upload,termination")
	created := s.owner.with("X-Forwarded-Host", "other.example").create("/api/uploads", len(content),
		map[string]string{"filename": "日本.bin", "note": "n", "lifetime": "10m", "maxDownloads": "2", "passphrase": "x"})
	path, id := s.location(created), created.Header.Get(entryIDHeader)

	s.owner.at(0).do("PATCH", path, content[:70_001]).is(204).has("Upload-Offset", "70001")
	s.owner.get("/-" + id).is(404)
	s.owner.at(0).do("PATCH", path, content).is(409)
	s.owner.at(70_001).do("PATCH", path, content).is(413)
	s.anyone.at(70_001).do("PATCH", path, "x").is(401)
	s.anyone.tus().with("X-HTTP-Method-Override", "DELETE").do("POST", path, "").is(401)
	metadata := tusd.ParseMetadataHeader(s.owner.do("HEAD", path, "").is(200).has("Upload-Offset", "70001").Header.Get("Upload-Metadata"))
	equal(t, "metadata", [3]string{metadata["filename"], metadata["passphrase"], metadata["note"]}, [3]string{"日本.bin"})

	s.advance(time.Hour)
	s.owner.at(70_001).do("PATCH", path, content[70_001:]).is(204).has(entryIDHeader, id)
	e := s.entry(id)
	equal(t, "entry", [4]any{e.Name, e.Note, e.MaxDownloads, e.Expires}, [4]any{"日本.bin", "n", int64(2), e.Uploaded.Add(10 * time.Minute)})
	equal(t, "content", s.owner.get("/-"+id).text == content, true)
	s.anyone.get("/-" + id).is(401)

	s.owner.do("PUT", "/api/entry/"+id, `{"filename":"kept.bin"}`).is(200)
	s.owner.do("HEAD", path, "").is(200).has("Upload-Offset", "300000").has(entryIDHeader, id)
	equal(t, "the edited expiry stays", s.entry(id).Expires.IsZero(), true)
}

func TestRefusedUploadsInPieces(t *testing.T) {
	s := newSite(t)
	s.owner.create(resumablePath, 0, nil).is(400, "empty")
	s.owner.create(resumablePath, 1, map[string]string{"filename": "../x"}).is(400, "slash")
	s.owner.create(resumablePath, 1, map[string]string{"expiration": "soon"}).is(400, "RFC 3339")
	s.anyone.create(resumablePath+"%2F", 1, nil).is(401)
	s.anyone.create(resumablePath, 1, nil).is(401).has("Tus-Resumable", "1.0.0")
	path := s.location(s.owner.create(resumablePath, 2, nil))
	s.owner.get(path).is(405)
	s.owner.tus().do("DELETE", path, "").is(204)
	s.owner.do("HEAD", path, "").is(404)
}

func TestAnUploadThatCannotFitIsRefusedAtOnce(t *testing.T) {
	s := newSite(t)
	if must(s.store.Usage(t.Context())).DiskTotal == 0 {
		t.Skip("the disk's size is not known on this system")
	}
	s.owner.tus().with("Upload-Length", "9223372036854775807").do("POST", resumablePath, "").is(507, "disk")
}

func TestAStrangerCannotInterruptTheOwnersPiece(t *testing.T) {
	s := newSite(t)
	path := s.location(s.owner.create(resumablePath, 200_000, nil))
	body, sender := io.Pipe()
	defer sender.Close()
	piece := make(chan answer, 1)
	go func() { piece <- s.owner.at(0).send("PATCH", path, body) }()
	must(io.WriteString(sender, noise(100_000)))
	eventually(t, "the first bytes", func() bool {
		return must(s.store.Upload(t.Context(), strings.TrimPrefix(path, resumablePath))).Offset > 0
	})
	s.anyone.tus().do("DELETE", path, "").is(401)
	must(io.WriteString(sender, noise(100_000)))
	sender.Close()
	(<-piece).is(204).has("Upload-Offset", "200000")
}

func TestGuestUploadInPieces(t *testing.T) {
	s := newSite(t)
	endpoint := "/api/guest/" + s.guestLink(`,"fileLifetime":"48h","maxFileUploads":1,"maxFileBytes":1048576`) + "/uploads"
	s.anyone.create(endpoint, 1<<20+1, nil).is(413)
	s.anyone.create(endpoint, 1, map[string]string{"note": "n"}).is(400)
	first := s.location(s.anyone.create(endpoint, 2, map[string]string{"name": "a.txt", "lifetime": "never"}))
	second := s.location(s.anyone.create(endpoint, 2, nil))
	s.anyone.at(0).do("PATCH", second, "x").is(204)
	s.anyone.at(0).do("PATCH", first, "ab").is(204)
	s.anyone.at(1).do("PATCH", second, "y").is(401, "used up")
	s.anyone.create(endpoint, 1, nil).is(401)
	equal(t, "files", len(s.entries()), 1)
	about(t, "expiry", s.entries()[0].Expires, s.now().Add(2*day))
}

func TestResumingInterruptsTheDeadRequest(t *testing.T) {
	s := newSite(t)
	content := noise(400_000)
	created := s.owner.create(resumablePath, len(content), nil)
	path := s.location(created)
	body, sender := io.Pipe()
	defer sender.Close()
	dead := make(chan answer)
	go func() { dead <- s.owner.at(0).send("PATCH", path, body) }()
	io.WriteString(sender, content[:200_000])
	eventually(t, "some bytes", func() bool { return must(s.store.Usage(t.Context())).PendingBytes > 0 })

	offset := must(strconv.Atoi(s.owner.do("HEAD", path, "").is(200).Header.Get("Upload-Offset")))
	(<-dead).is(400, "interrupted")
	equal(t, "some bytes were kept", offset > 0, true)
	s.owner.at(offset).do("PATCH", path, content[offset:]).is(204)
	id := created.Header.Get(entryIDHeader)
	equal(t, "content", s.anyone.get("/-"+id).text == content, true)
	about(t, "the default expiry", s.entry(id).Expires, s.now().Add(30*day))
}

func TestGuestCannotLeaveManyUploadsUnfinished(t *testing.T) {
	s := newSite(t)
	endpoint := "/api/guest/" + s.guestLink(`,"maxFileUploads":1`) + "/uploads"
	var last string
	for range 1 + spareUploads {
		last = s.location(s.anyone.create(endpoint, 2, nil))
	}
	s.anyone.create(endpoint, 2, nil).is(403, "unfinished")
	s.anyone.create("/api/guest/"+s.guestLink(`,"maxFileUploads":1`)+"/uploads", 2, nil).is(201)
	s.anyone.tus().do("DELETE", last, "").is(204)
	s.anyone.create(endpoint, 2, nil).is(201)
}

func TestMetadataThatTusdWouldDropIsRefused(t *testing.T) {
	s := newSite(t)
	for _, pair := range []string{"passphrase hunter2", "passphrase aHVudGVyMg", "passphrase  aHVudGVyMg==", "passphrase=hunter2"} {
		refused := s.owner.tus().with("Upload-Length", "1", "Upload-Metadata", "filename YQ==,"+pair).do("POST", resumablePath, "")
		refused.is(400, "base64")
		equal(t, "the answer repeats the value", strings.Contains(refused.text, "hunter2") || strings.Contains(refused.text, "aHVu"), false)
	}
	s.owner.tus().with("Upload-Length", "1", "Upload-Metadata", "filename YQ==, filetype, note ,").do("POST", resumablePath, "").is(201)
}

func TestMetadataMayComeInSeveralLines(t *testing.T) {
	s := newSite(t)
	s.between.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == "POST" {
			r.Header.Add("Upload-Metadata", "passphrase eA==")
		}
		return false
	}))
	created := s.owner.create(resumablePath, 1, map[string]string{"filename": "a.txt"})
	s.owner.at(0).do("PATCH", s.location(created), "x").is(204)
	e := s.entry(created.Header.Get(entryIDHeader))
	equal(t, "name and protection", [2]any{e.Name, e.PassphraseHash != ""}, [2]any{"a.txt", true})
}

func TestAPartOfAParallelUploadIsNoFile(t *testing.T) {
	s := newSite(t)
	s.owner.with("Upload-Concat", "partial").create(resumablePath, 1, nil).is(400, "parallel")
}

func TestTusdSoonLetsGoOfARequest(t *testing.T) {
	mux := http.NewServeMux()
	equal(t, "routing", new(Server).routeResumable(mux), nil)
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		ctx, end := context.WithCancel(t.Context())
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, "OPTIONS", resumablePath, nil))
		equal(t, "status", answer.Code, 200)
		end()
		time.Sleep(2 * time.Second)
	})
}

func FuzzMetadata(f *testing.F) {
	f.Add("filename YQ==, flag,passphrase eA==")
	f.Add("passphrase x,")
	f.Fuzz(func(t *testing.T, text string) {
		header := http.Header{metadataHeader: {text}}
		if prepareHeaders(&http.Request{Header: header}, true) != nil {
			return
		}
		read := tusd.ParseMetadataHeader(header.Get(metadataHeader))
		for pair := range strings.SplitSeq(text, ",") {
			key, _, _ := strings.Cut(strings.TrimSpace(pair), " ")
			if _, kept := read[key]; key != "" && !kept {
				t.Errorf("%q was accepted, and tusd drops its %q", text, key)
			}
		}
	})
}
