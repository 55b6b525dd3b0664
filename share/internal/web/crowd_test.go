package web

import (
	"context"
	"testing"
	"time"

	"github.com/headroom/headroom"
)

func TestTheOwnerGetsInWhenTransfersHaveAllTheRoom(t *testing.T) {
	s := newSite(t)
	id := s.put("a.txt", "x")
	t.Cleanup(must(headroom.Start(headroom.Options{Limit: 1 << 30})))
	for size := int64(64 << 20); size >= transferCost/4; {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		release, err := headroom.Reserve(ctx, size)
		if cancel(); err != nil {
			size /= 4
		} else {
			defer release()
		}
	}
	before := headroom.Current().Work
	browser := s.anyone.withJar()
	browser.get("/login").is(200)
	browser.get("/static/page.js").is(200)
	browser.do("POST", "/api/auth", `{"sharedSecretKey":"`+secret+`"}`).is(200)
	browser.get("/files").is(200, "a.txt")
	browser.get("/-"+id).is(200, "x")
	browser.form(ownerPath, filePart("b.txt", "", "x")).is(200)
	browser.do("DELETE", "/api/entry/"+id, "").is(200)
	equal(t, "requests that waited", headroom.Current().Work.Delayed, before.Delayed)
}
