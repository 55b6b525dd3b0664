package load

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	vegeta "github.com/tsenart/vegeta/v12/lib"
	"golang.org/x/text/encoding/unicode"
)

func describe(t *testing.T, text string, defaults Defaults) string {
	t.Helper()
	targets, err := ReadTargets(strings.NewReader(text), defaults)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, target := range targets {
		lines = append(lines, fmt.Sprint(target.Method, " ", target.URL, " ", target.Header, " ", content(t, target.Body)))
	}
	return strings.Join(lines, "\n")
}

func TestTheTextFormatReadsAsInVegeta(t *testing.T) {
	body := filepath.Join(t.TempDir(), "body")
	if err := os.WriteFile(body, []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := "# first\nGET http://a.test/1\nHEAD https://a.test/2?q=x\nX-One: 1\n# between\nX-One: a: b\n\n\nPOST http://a.test/3\nReferer: http://a.test/\n@" + body + "\nDELETE http://a.test/4\n"
	theirs, err := vegeta.ReadAllTargets(vegeta.NewHTTPTargeter(strings.NewReader(text), nil, nil))
	if err != nil || len(theirs) != 4 {
		t.Fatal(theirs, err)
	}
	var want []string
	for _, target := range theirs {
		want = append(want, fmt.Sprint(target.Method, " ", target.URL, " ", target.Header, " ", string(target.Body)))
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, variant := range map[string]string{
		"plain": text, "crlf": strings.ReplaceAll(text, "\n", "\r\n"), "bom": "\uFEFF" + text, "utf-16": utf16,
		"no last break": strings.TrimSpace(text), "indented": strings.ReplaceAll(text, "\n", " \n\t"),
		"lower case": strings.NewReplacer("GET ", "get\t", "X-One", "x-one").Replace(text),
		"no method":  strings.Replace(text, "GET ", "", 1), "beside the file": strings.Replace(text, body, "body", 1),
		"a comment after a request": strings.Replace(text, "/1\n", "/1 HTTP/1.1\n# note\n", 1),
	} {
		if got := describe(t, variant, Defaults{Folder: filepath.Dir(body)}); got != strings.Join(want, "\n") {
			t.Errorf("%s: got\n%s", name, got)
		}
	}
}

func TestJSONTargetsAndDefaults(t *testing.T) {
	text := `{"method":"PUT","URL":"http://a.test/1","Header":{"x-one":["own"]},"body":"aGk="}` + "\r\n\n" + `{"method":"POST","url":"http://a.test/2"}`
	got := describe(t, text, Defaults{Header: http.Header{"X-One": {"default"}}, Body: bytesBody([]byte("usual"))})
	if want := "PUT http://a.test/1 map[X-One:[own]] hi\nPOST http://a.test/2 map[X-One:[default]] usual"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestBadTargetsNameTheLineAndDoNotRepeatIt(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                                                    "it has no targets",
		"GET /hunter2":                                                   "line 1: expected a request",
		"GET ftp://a.test/hunter2":                                       "line 1: expected a request",
		"GET http://u:hunter2/x@a.test/":                                 "line 1: it is not a valid",
		"GET http://a.test/\n\nKey: hunter2":                             "line 3: expected a request",
		"GET http://a.test/\nBearer hunter2":                             "line 2: expected a header",
		"GET http://a.test/\n@missing":                                   "line 2: ",
		"GET http://a.test/\n@.":                                         "not a regular file",
		`{"method":"GET","url":hunter2}`:                                 "line 1: expected one object",
		`{"method":"GET","url":":1","headers":{"Key":["hunter2"]}}`:      `line 1: the key "headers" is unknown`,
		`{"method":"GET","url":":1"}{"method":"GET","url":":1/hunter2"}`: "line 1: expected one object",
		`{"method":"GET","url":":1","header":{"Key":"hunter2"}}`:         "line 1: expected one object",
		`{"url":"http://a.test/hunter2"}`:                                "method is missing",
		strings.Repeat(`{"method":"GET","url":":1"}`+"\n", MaxTargets+1): "more than 100000 targets",
	} {
		if got := describe(t, text, Defaults{}); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%.40q: got %.200s, want %s", text, got, want)
		}
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]float64{
		"50": 50, "0.5": 0.5, "50/s": 50, "50/1s": 50, "300/m": 5, "300 / min": 5, "5/100ms": 50, "50RPS": 50, "7200/hour": 2,
		"": -1, "-1": -1, "NaN": -1, "Inf": -1, "1,000": -1, "5/0s": -1, "5/": -1, "5/x": -1,
	} {
		if got, err := ParseRate(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func FuzzReadTargets(f *testing.F) {
	f.Add("GET http://a.test/\nKey: value\n\n" + `{"method":"GET","url":"http://a.test/","body":"aGk="}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "@") {
			t.Skip("it could name any file")
		}
		targets, _ := ReadTargets(strings.NewReader(text), Defaults{})
		for _, target := range targets {
			if target.Method == "" || target.URL.Host == "" || !strings.HasPrefix(target.URL.Scheme, "http") {
				t.Errorf("accepted %+v", target)
			}
		}
	})
}

func FuzzParseRate(f *testing.F) {
	f.Add("300/1m")
	f.Fuzz(func(t *testing.T, text string) {
		if rate, err := ParseRate(text); err == nil && !(rate >= 0) {
			t.Errorf("%q is %v", text, rate)
		}
	})
}
