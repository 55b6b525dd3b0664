package web

import (
	"net/http/httptest"
	"net/netip"
	"testing"
)

// A client writes all of X-Forwarded-For but its end, which our own proxy adds.
func FuzzForwardedFor(f *testing.F) {
	for _, seed := range []string{"", "10.0.0.1, [fe80::1%a]:80", "::ffff:198.51.100.1,unknown"} {
		f.Add(seed)
	}
	s := &Server{config: Config{BehindProxy: true}}
	f.Fuzz(func(t *testing.T, claimed string) {
		r := httptest.NewRequest("GET", "/", nil)
		r.Header.Set("X-Forwarded-For", claimed+", 10.0.0.7")
		if key := s.clientKey(r); key != "10.0.0.7" {
			t.Errorf("%q is limited as %q", claimed, key)
		}
		if addr, err := netip.ParseAddr(s.clientIP(r)); err != nil || addr.Zone() != "" {
			t.Errorf("%q is noted as %q", claimed, s.clientIP(r))
		}
	})
}
