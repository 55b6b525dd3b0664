package diagnose

import (
	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
	"github.com/headroom/headroom/cmd/internal/inspect"
	"github.com/headroom/headroom/cmd/internal/inspect/holder"
)

// A frameFix is what some calls of a library imply, by the cause that they are found under. An empty fix implies nothing.
type frameFix struct {
	calls              []string
	churn, bound, kept string // for allocating it too often, for holding too much at once, and for keeping it

	rebuilds  bool // it builds what need be built only once, which is a fault at any size
	whole     bool // it takes an input or an output whole
	transient bool // its memory lasts only as long as the call
}

var frameFixes = []frameFix{{
	calls: []string{"flate.NewWriter", "gzip.NewWriter", "zstd.NewWriter", "flate.(*compressor).init", "zstd.(*Encoder).", "brotli.NewWriter"}, rebuilds: true,
	churn: "An encoder is built for each use. Wrap the handler in httpcompress.Handler, or keep encoders in a sync.Pool and Reset them.",
	bound: "Each open stream pins an encoder. Wrap the handler in httpcompress.Handler, which shares a few.",
}, {
	calls: []string{"zstd.(*Decoder).", "zstd.NewReader", "zstd.(*blockDec).", "zstd.(*history)."},
	kept:  "Call Close on each zstd.Decoder, whose goroutines keep its buffers until then, or reuse one with Reset.",
}, {
	calls: []string{"regexp.Compile", "regexp.MustCompile", "regexp.compile", "template.(*Template).Parse", "template.Parse", "template.escapeTemplate", "strings.NewReplacer"},
	churn: "It is compiled on each call. Build it once, in a package-level variable or with sync.OnceValue.", rebuilds: true,
}, {
	calls: []string{"multipart.(*Reader).ReadForm", "multipart.(*Reader).readForm", "ParseMultipartForm"}, whole: true,
	churn: "Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
	bound: "Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
}, {
	calls: []string{"argon2.", "scrypt.Key"}, transient: true,
	churn: "Each hash takes its memory afresh, by design. Bound how many run at once with headroom.Reserve.",
	bound: "Each hash takes tens of MiB, by design. Call headroom.Reserve(ctx, its memory cost) first, so that the rest wait.",
}, {
	calls: []string{"io.ReadAll", "ioutil.ReadAll", "os.ReadFile", "os.readFileContents", "bytes.(*Buffer).ReadFrom"}, whole: true,
	churn: "Stream it with io.Copy or a decoder, or read into a buffer from bufpool.",
	bound: "Stream it with io.Copy or a decoder. If it must be whole, cap it (http.MaxBytesReader, io.LimitReader) and call headroom.Reserve first.",
}, {
	calls: []string{"image/png.", "image/jpeg.", "image.New"}, whole: true,
	bound: "Check the dimensions with image.DecodeConfig, and call headroom.Reserve with width*height*4 before decoding.",
}, {
	calls: []string{"bytes.growSlice", "bytes.makeSlice", "strings.(*Builder)", "json.Marshal"}, whole: true,
	churn: "Write to the destination as you go, or reuse a buffer of the final size from bufpool.",
	bound: "Write to the destination as you go, instead of building the whole in memory.",
}}

// frameFixFor looks at the calls under the user's own, since those above it did not choose to allocate.
func frameFixFor(stack evidence.Stack) frameFix {
	stack = underUser(stack)
	for _, fix := range frameFixes {
		if frameAny(stack, fix.calls...) {
			return fix
		}
	}
	return frameFix{}
}

// cureFor returns what to change if a stack's memory is kept by a well-known holder, or "".
func cureFor(stack evidence.Stack) string {
	for _, frame := range underUser(stack) {
		if cure := holder.CureOfCall(frame.Function); cure != "" {
			return cure
		}
	}
	return frameFixFor(stack).kept
}

func stackOf(calls inspect.Stack) (stack evidence.Stack) {
	for _, frame := range calls {
		stack = append(stack, evidence.Frame(frame))
	}
	return stack
}
