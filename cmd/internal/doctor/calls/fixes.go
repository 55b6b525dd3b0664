package calls

import (
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// A Fix is what some calls of a library imply, by the cause that they are found under. An empty fix implies nothing.
type Fix struct {
	calls              []string
	Churn, Bound, Kept string // for allocating it too often, for holding too much at once, and for keeping it

	Rebuilds  bool // it builds what need be built only once, which is a fault at any size
	Whole     bool // it takes an input or an output whole
	Transient bool // its memory lasts only as long as the call
}

var fixes = []Fix{{
	calls: []string{"flate.NewWriter", "gzip.NewWriter", "zstd.NewWriter", "flate.(*compressor).init", "zstd.(*Encoder).", "brotli.NewWriter"}, Rebuilds: true,
	Churn: "An encoder is built for each use. Wrap the handler in httpcompress.Handler, or keep encoders in a sync.Pool and Reset them.",
	Bound: "Each open stream pins an encoder. Wrap the handler in httpcompress.Handler, which shares a few.",
}, {
	calls: []string{"zstd.(*Decoder).", "zstd.NewReader", "zstd.(*blockDec).", "zstd.(*history)."},
	Kept:  "Call Close on each zstd.Decoder, whose goroutines keep its buffers until then, or reuse one with Reset.",
}, {
	calls: []string{"regexp.Compile", "regexp.MustCompile", "regexp.compile", "template.(*Template).Parse", "template.Parse", "template.escapeTemplate", "strings.NewReplacer"},
	Churn: "It is compiled on each call. Build it once, in a package-level variable or with sync.OnceValue.", Rebuilds: true,
}, {
	calls: []string{"multipart.(*Reader).ReadForm", "multipart.(*Reader).readForm", "ParseMultipartForm"}, Whole: true,
	Churn: "Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
	Bound: "Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
}, {
	calls: []string{"argon2.", "scrypt.Key"}, Transient: true,
	Churn: "Each hash takes its memory afresh, by design. Bound how many run at once with headroom.Reserve.",
	Bound: "Each hash takes tens of MiB, by design. Call headroom.Reserve(ctx, its memory cost) first, so that the rest wait.",
}, {
	calls: []string{"io.ReadAll", "ioutil.ReadAll", "os.ReadFile", "os.readFileContents", "bytes.(*Buffer).ReadFrom"}, Whole: true,
	Churn: "Stream it with io.Copy or a decoder, or read into a buffer from bufpool.",
	Bound: "Stream it with io.Copy or a decoder. If it must be whole, cap it (http.MaxBytesReader, io.LimitReader) and call headroom.Reserve first.",
}, {
	calls: []string{"image/png.", "image/jpeg.", "image.New"}, Whole: true,
	Bound: "Check the dimensions with image.DecodeConfig, and call headroom.Reserve with width*height*4 before decoding.",
}, {
	calls: []string{"bytes.growSlice", "bytes.makeSlice", "strings.(*Builder)", "json.Marshal"}, Whole: true,
	Churn: "Write to the destination as you go, or reuse a buffer of the final size from bufpool.",
	Bound: "Write to the destination as you go, instead of building the whole in memory.",
}}

// FixFor looks at the calls under the user's own, since those above it did not choose to allocate.
func FixFor(stack evidence.Stack) Fix {
	stack = UnderUser(stack)
	for _, fix := range fixes {
		if Any(stack, fix.calls...) {
			return fix
		}
	}
	return Fix{}
}

// CureFor returns what to change if a stack's memory is kept by a well-known holder, or "".
func CureFor(stack evidence.Stack) string {
	for _, frame := range UnderUser(stack) {
		if cure := holder.CureOfCall(frame.Function); cure != "" {
			return cure
		}
	}
	return FixFor(stack).Kept
}
