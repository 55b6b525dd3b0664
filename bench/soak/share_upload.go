package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// upload first makes room, and then sends a file of 1 byte to 8 MiB. In a burst files are small and slow.
func (c *shareClient) upload(ctx context.Context, random *rand.Rand, at level) {
	for f := c.ledger.take(random, true); f != nil; f = c.ledger.take(random, true) {
		if !c.retire(ctx, f) {
			return
		}
	}
	size, midway := 1+random.IntN(1<<(8+random.IntN(16))), pause{}
	if at.burst {
		size, midway.length = 1+random.IntN(128<<10), between(random, 500*time.Millisecond, time.Second)
	}
	f := c.ledger.begin(c.noise.cut(random, size))
	switch kind := random.IntN(10); {
	case kind == 0:
		midway.err = errWalkedAway
		c.uploadForm(ctx, f, midway)
		f.state = absent
		c.count(abandoned)
	case kind <= 2 && at.pieces:
		c.uploadPieces(ctx, f, midway)
	default:
		c.uploadForm(ctx, f, midway)
	}
}

// halting returns content with a pause in its middle.
func halting(content []byte, midway pause) io.Reader {
	half := len(content) / 2
	return io.MultiReader(bytes.NewReader(content[:half]), midway, bytes.NewReader(content[half:]))
}

func (c *shareClient) uploadForm(ctx context.Context, f *file, midway pause) bool {
	const boundary = "a-boundary-too-long-to-occur-in-noise"
	head := "--" + boundary + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"" + f.name + "\"\r\n\r\n"
	tail := "\r\n--" + boundary + "--\r\n"
	r := c.owner("POST", "/api/entry?lifetime=never")
	r.header.Set("Content-Type", "multipart/form-data; boundary="+boundary)
	r.body = io.MultiReader(strings.NewReader(head), halting(f.content, midway), strings.NewReader(tail))
	r.length = int64(len(head) + len(f.content) + len(tail))
	got := c.do(ctx, r)
	if got.ending == unknown {
		f.state = uncertain
	}
	if got.ending != served {
		return false
	}
	var made entry
	if err := json.Unmarshal(got.body, &made); err != nil || made.ID == "" {
		c.fault(undocumented, "an upload was answered with %.200q", got.body)
		return false
	}
	c.acknowledged(f, made.ID)
	return true
}

func (c *shareClient) acknowledged(f *file, id string) {
	c.ledger.keep(f, id)
	c.count(uploaded)
	c.add(sentBytes, int64(len(f.content)))
}

// uploadPieces sends a file by tus in three pieces, and goes on after a kill or a refusal from where the server says.
func (c *shareClient) uploadPieces(ctx context.Context, f *file, midway pause) {
	encode := base64.StdEncoding.EncodeToString
	create := c.owner("POST", "/api/uploads")
	create.header.Set("Upload-Length", strconv.Itoa(len(f.content)))
	create.header.Set("Upload-Metadata", "filename "+encode([]byte(f.name))+",lifetime "+encode([]byte("never")))
	made := c.tus(ctx, create)
	if made.ending != served {
		return
	}
	location, err := url.Parse(made.header.Get("Location"))
	if err != nil {
		c.fault(undocumented, "an upload in pieces: %v", err)
		return
	}
	f.state = uncertain
	midway.length /= 3
	for offset, sure := 0, true; offset < len(f.content); {
		r := c.owner("HEAD", location.Path)
		r.expect = []int{http.StatusNotFound}
		if sure {
			piece := f.content[offset:min(len(f.content), offset+len(f.content)/3+1)]
			r.method, r.body, r.length = "PATCH", halting(piece, midway), int64(len(piece))
			r.header.Set("Content-Type", "application/offset+octet-stream")
			r.header.Set("Upload-Offset", strconv.Itoa(offset))
		}
		got := c.tus(ctx, r)
		if sure = got.ending == served; !sure {
			if sleep(ctx, 500*time.Millisecond) != nil {
				return
			}
			continue
		}
		reached, err := strconv.Atoi(got.header.Get("Upload-Offset"))
		if err != nil || reached < offset {
			c.fault(lost, "%s had %d bytes acknowledged, and now gives %d and the offset %d", f.name, offset, got.status, reached)
			return
		}
		offset = reached
	}
	c.acknowledged(f, made.header.Get("Entry-Id"))
	c.count(inPieces)
}

func (c *shareClient) tus(ctx context.Context, r request) reply {
	r.header.Set("Tus-Resumable", "1.0.0")
	got := c.do(ctx, r)
	c.lastPiece.Store(new(time.Now()))
	return got
}
