package endpoint

import (
	"fmt"
	"strings"
	"testing"
)

func ExampleName() {
	u, _ := Parse("ann:secret@localhost:9090/prometheus?key=secret")
	fmt.Println(Name(u))
	// Output: http://localhost:9090/prometheus
}

func TestParseBase(t *testing.T) {
	for address, want := range map[string]string{
		":6060":                         "http://localhost:6060",
		" HTTPS://a.test/x ":            "https://a.test/x",
		"[::1]:80/?next=http://b.test/": "http://[::1]:80/",
		"":                              "",
		"ftp://a.test":                  "",
		"http://a.test:99999":           "",
		"http://ann:12/hunter2@a.test":  "",
		"http://ann:12?hunter2@a.test":  "",
		"http://ann:hunter2%zz@a.test":  "",
	} {
		u, err := ParseBase(address)
		if err != nil && (want != "" || strings.Contains(err.Error(), "hunter2")) || err == nil && Name(u) != want {
			t.Errorf("%q: got %v, %v", address, u, err)
		}
	}
}

func TestABadHeaderIsNotRepeated(t *testing.T) {
	for _, line := range []string{"hunter2", "Bearer hunter2: x", "Key: hunter2\r\nOther: x"} {
		if _, err := ParseHeaders([]string{line}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func FuzzParseBase(f *testing.F) {
	f.Add("https://ann:pw@a.test:1/x?y")
	f.Fuzz(func(t *testing.T, address string) {
		if u, err := ParseBase(address); err == nil && strings.ContainsAny(Name(u), "@?") {
			t.Errorf("%q is printed as %s", address, Name(u))
		}
	})
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("Authorization: Bearer a:b")
	f.Add("A: b\r\nC: d")
	f.Fuzz(func(t *testing.T, line string) {
		header, _ := ParseHeaders([]string{line})
		for name, values := range header {
			if name == "" || strings.ContainsAny(name, ": \r\n") || strings.ContainsAny(values[0], "\r\n\x00") {
				t.Errorf("%q gives %q", line, header)
			}
		}
	})
}
