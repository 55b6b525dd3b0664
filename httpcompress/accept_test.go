package httpcompress

import (
	"strings"
	"testing"
)

func TestAcceptEncoding(t *testing.T) {
	none, gzip, zstd, both := accepted{}, accepted{gzip: true}, accepted{zstd: true}, accepted{gzip: true, zstd: true}
	for header, want := range map[string]accepted{
		"":                                none,
		"br, deflate":                     none,
		"gzipped, zſtd":                   none,
		"gzip":                            gzip,
		"x-gzip":                          gzip,
		"gzip, deflate, br, zstd":         both,
		" ,GZip ; Q = 0.5 ,,\tZSTD;q=.5":  both,
		"br\ngzip;q=0.5\nzstd":            zstd,
		"gzip;level=9;q=0.1, zstd;q=0.09": gzip,
		"gzip;q=0.000":                    none,
		"gzip, gzip;q=0":                  none,
		"gzip;q=7, zstd":                  both,
		"gzip;q=NaN, zstd;q=-1":           none,
		"gzip;q=, zstd;q=1.2.3":           none,
		"*;q=0":                           none,
		"*, gzip;q=0.5":                   zstd,
		"identity, gzip;q=0.5":            none,
		"identity;q=0":                    none,
		"gzip, identity;q=0":              {gzip: true, noIdentity: true},
		"zstd, *;q=0":                     {zstd: true, noIdentity: true},
		"zstd, identity, *;q=0":           zstd,
	} {
		if got := parseAcceptEncoding(strings.Split(header, "\n")); got != want {
			t.Errorf("%q: got %+v, want %+v", header, got, want)
		}
	}
}

func TestQZeroRefusesACoding(t *testing.T) {
	s := serve(t, Handler(reply(200, text(5000))))
	expect(t, s.get("gzip;q=0"), "", text(5000))
	expect(t, s.get("zstd;q=0, gzip"), "gzip", text(5000))
}

func TestStarAcceptsACoding(t *testing.T) {
	s := serve(t, Handler(reply(200, text(5000))))
	expect(t, s.get("*"), "gzip", text(5000))
	expect(t, s.get("*, gzip;q=0"), "zstd", text(5000))
}

func TestRefusingIdentityCompressesWhatWouldBeLeftAlone(t *testing.T) {
	s := serve(t, Handler(reply(200, []byte("x"), "Content-Type", "image/png", "Content-Length", "1")))
	expect(t, s.get("gzip", "Accept-Encoding", "identity;q=0"), "gzip", []byte("x"))
	expect(t, s.get("br, identity;q=0"), "", []byte("x"))
}

func TestOfTwoCodingsZstdIsForLongerBodies(t *testing.T) {
	expect(t, serve(t, Handler(reply(200, text(500)))).get("gzip, zstd"), "gzip", text(500))
	expect(t, serve(t, Handler(reply(200, text(5000)))).get("gzip, zstd"), "zstd", text(5000))
}

// A parser that took quadratic time would not get through these before the test timed out.
func TestHugeHeadersAreRead(t *testing.T) {
	for _, unit := range []string{",", ";", " ", "gzip,", "gzip;q=1;", "9", etagMark, `W/"a` + etagMark} {
		huge := strings.Repeat(unit, 2<<20/len(unit))
		if !parseAcceptEncoding([]string{huge, "gzip;q=" + huge, "zstd"}).zstd {
			t.Errorf("zstd was lost after many %q", unit)
		}
		unmarkETags(huge)
	}
}

func FuzzAcceptEncoding(f *testing.F) {
	for _, seed := range []string{"gzip, deflate, br, zstd", "*;q=0.5, identity;q=0", "ZSTD ; q=1.000,x-gzip;q=0", ";=,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		got := parseAcceptEncoding([]string{header})
		if lines := parseAcceptEncoding(strings.Split(header, ",")); lines != got {
			t.Errorf("%+v on one line, %+v on several", got, lines)
		}
		named := func(coding string) bool {
			return strings.Contains(header, "*") || strings.Contains(strings.ToLower(header), coding)
		}
		if got.gzip && !named("gzip") || got.zstd && !named("zstd") {
			t.Errorf("%+v was not asked for", got)
		}
		if refused := parseAcceptEncoding([]string{header, "gzip;q=0, zstd;q=0"}); refused != (accepted{}) {
			t.Errorf("%+v was refused", refused)
		}
	})
}
