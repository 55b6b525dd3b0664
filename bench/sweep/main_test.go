package main

import (
	"strings"
	"testing"
)

func TestSweepPrintsEveryRecord(t *testing.T) {
	var out strings.Builder
	if err := sweep(3, &out); err != nil {
		t.Fatal(err)
	}
	const last = `{"row":2,"column":2,"name":"a name of some length","city":"a city","active":true}]` + "\n"
	if got := out.String(); strings.Count(got, "{") != 9 || !strings.HasSuffix(got, last) {
		t.Errorf("want 9 records that end with %s, got %s", last, got)
	}
}
