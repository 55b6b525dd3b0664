package httpmem_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/headroom/headroom/httpmem"
)

// uploadedName sends name in the extended form, which can carry any byte.
func uploadedName(t *testing.T, name string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
	body := strings.Replace(filePart("", "1"), `filename=""`, "filename*=utf-8''"+escaped, 1) + uploadEnd
	got := collectUploadText(body, httpmem.UploadLimits{})
	if len(got.files) != 1 {
		t.Fatalf("%q: %s", name, got)
	}
	return strings.TrimSuffix(got.files[0], "=1")
}

func TestUploadNamesAreOnePathElement(t *testing.T) {
	for name, want := range map[string]string{
		"report (1).tar.gz":                 "report (1).tar.gz",
		"résumé 履歴書 👩‍💻.pdf":                "résumé 履歴書 👩‍💻.pdf",
		".gitignore":                        ".gitignore",
		"../../etc/passwd":                  "passwd",
		`..\..\boot.ini`:                    "boot.ini",
		`\\host\share\a`:                    "a",
		"C:a":                               "C_a",
		"a.txt:stream":                      "a.txt_stream",
		"":                                  "unnamed",
		".":                                 "unnamed",
		"..":                                "unnamed",
		".. ":                               "unnamed",
		"a/":                                "unnamed",
		" a.exe. ":                          "a.exe",
		"a\x00b\r\nc\x1b\u0085\xff":         "a_b__c___",
		"a\u202egpj.exe":                    "a_gpj.exe",
		"nul":                               "_nul",
		"Com1 .tar.gz":                      "_Com1 .tar.gz",
		"LPT¹":                              "_LPT¹",
		"console.log":                       "console.log",
		strings.Repeat("é", 200) + ".png":   strings.Repeat("é", 125) + ".png",
		"a." + strings.Repeat("x", 300):     "a." + strings.Repeat("x", 253),
		"aux." + strings.Repeat("x", 251):   "_aux." + strings.Repeat("x", 250),
		strings.Repeat(".", 300) + " x\x00": strings.Repeat(".", 252) + " x_",
	} {
		if got := uploadedName(t, name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func FuzzUploadName(f *testing.F) {
	for _, seed := range []string{"a.txt", `../a\..`, "con" + strings.Repeat(" ", 300) + "x", strings.Repeat(".", 300) + strings.Repeat("x", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		got := uploadedName(t, name[:min(len(name), 1000)])
		if !filepath.IsLocal(got) || strings.Trim(got, ". ") == "" || len(got) > 255 || !utf8.ValidString(got) ||
			strings.ContainsAny(got, `/\:"`) || strings.ContainsFunc(got, unicode.IsControl) || uploadedName(t, got) != got {
			t.Errorf("%q became %q", name, got)
		}
	})
}
