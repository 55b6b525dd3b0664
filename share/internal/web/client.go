package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// hops lists the addresses that a request came through, the nearest first.
func (s *Server) hops(r *http.Request) []netip.Addr {
	if s.config.BehindProxy {
		if hops := forwardedFor(r); len(hops) > 0 {
			return hops
		}
	}
	return []netip.Addr{parseAddress(r.RemoteAddr)}
}

func forwardedFor(r *http.Request) (hops []netip.Addr) {
	for _, text := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		addr := parseAddress(text)
		if !addr.IsValid() {
			break
		}
		hops = append(hops, addr)
	}
	return hops
}

func parseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	addr, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}

// clientIP is the address for a file's history: the nearest one that is not a private proxy's.
func (s *Server) clientIP(r *http.Request) string {
	hops := s.hops(r)
	for _, addr := range hops {
		if !addr.IsPrivate() && !addr.IsLoopback() {
			return addr.String()
		}
	}
	return hops[len(hops)-1].String()
}

// clientKey names a client for the limits. It believes only what our own proxy saw, since a client can write the rest.
func (s *Server) clientKey(r *http.Request) string { return addressKey(s.hops(r)[0]) }

// downloaderKey names who may resume a download. It also tells apart the clients of a proxy that we were not told of, or
// any of them could resume another's. A client that forges the header only makes its own requests count again.
func (s *Server) downloaderKey(r *http.Request) string {
	if claimed := forwardedFor(r); !s.config.BehindProxy && len(claimed) > 0 {
		return s.clientKey(r) + " for " + addressKey(claimed[0])
	}
	return s.clientKey(r)
}

// addressKey takes an IPv6 network for one client, since each has countless addresses.
func addressKey(addr netip.Addr) string {
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}

// origin is the start of the links that this request's client can follow.
func (s *Server) origin(r *http.Request) string {
	return s.scheme(r) + "://" + r.Host + s.config.BasePath
}

func (s *Server) scheme(r *http.Request) string {
	if s.config.BehindProxy || r.TLS != nil {
		return "https"
	}
	return "http"
}

// cameOverTLS goes by the request and not by BehindProxy, since a script that goes round the proxy would not send a
// Secure cookie back. A client that lies here harms only itself.
func cameOverTLS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(strings.ToLower(r.Header.Get("X-Forwarded-Proto")), "https")
}
