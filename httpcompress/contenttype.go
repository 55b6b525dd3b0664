package httpcompress

import "strings"

// compressible reports whether a body of this Content-Type is worth compressing. One of an unknown type is.
func compressible(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	kind, subtype, _ := strings.Cut(strings.ToLower(strings.TrimSpace(mediaType)), "/")
	switch kind {
	case "image", "audio", "video":
		switch subtype {
		case "svg+xml", "bmp", "x-icon", "vnd.microsoft.icon", "mpegurl", "x-mpegurl":
			return true
		}
		return false
	case "font":
		return !strings.HasPrefix(subtype, "woff")
	case "application":
		return !packed(strings.TrimPrefix(subtype, "x-"))
	}
	return true
}

// packed reports whether a subtype of "application" has compression of its own.
func packed(subtype string) bool {
	switch subtype {
	case "gzip", "zstd", "zip", "zip-compressed", "zlib", "bzip", "bzip2", "xz", "lzma", "lz4", "brotli", "compress",
		"7z-compressed", "rar-compressed", "vnd.rar", "java-archive", "vnd.android.package-archive",
		"vnd.debian.binary-package", "rpm", "pdf", "ogg", "font-woff":
		return true
	}
	for _, family := range [...]string{"grpc", "vnd.openxmlformats-officedocument.", "vnd.oasis.opendocument."} {
		if strings.HasPrefix(subtype, family) {
			return true
		}
	}
	return strings.HasSuffix(subtype, "+zip") || strings.HasSuffix(subtype, "+zstd") ||
		strings.HasSuffix(subtype, "+gzip") || strings.HasSuffix(subtype, ".gzip")
}
