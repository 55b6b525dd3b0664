package documents

import "testing"

func TestServeNoticesDamage(t *testing.T) {
	store := New(1)
	if err := store.Serve(4); err != nil {
		t.Fatal(err)
	}
	store.shards[0].documents[0].root.value++
	if store.Serve(1) == nil {
		t.Error("a changed document passed its check")
	}
}
