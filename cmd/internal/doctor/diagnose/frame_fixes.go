package diagnose

import (
	"slices"

	"github.com/headroom/headroom/cmd/internal/doctor/evidence"
)

// A frameFix is what some calls imply, by the cause that they are found under. An empty fix implies nothing.
type frameFix struct {
	calls        []string
	churn, bound string // for allocating it too often, and for holding too much at once
}

var frameFixes = []frameFix{
	{
		[]string{"flate.NewWriter", "gzip.NewWriter", "zstd.NewWriter", "flate.(*compressor).init", "zstd.(*Encoder).", "brotli.NewWriter"},
		"An encoder is built for each use. Wrap the handler in httpcompress.Handler, or keep encoders in a sync.Pool and Reset them.",
		"Each open stream pins an encoder. Wrap the handler in httpcompress.Handler, which shares a few.",
	},
	{
		[]string{"regexp.Compile", "regexp.MustCompile", "regexp.compile", "template.(*Template).Parse", "template.Parse",
			"template.escapeTemplate", "strings.NewReplacer"},
		"It is compiled on each call. Build it once, in a package-level variable or with sync.OnceValue.", "",
	},
	{
		[]string{"multipart.(*Reader).ReadForm", "multipart.(*Reader).readForm", "ParseMultipartForm"},
		"Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
		"Stream the parts with httpmem.ReadUpload instead of ParseMultipartForm or FormFile.",
	},
	{
		[]string{"argon2.", "scrypt.Key"},
		"Each hash takes its memory afresh, by design. Bound how many run at once with headroom.Reserve.",
		"Each hash takes tens of MiB, by design. Call headroom.Reserve(ctx, its memory cost) first, so that the rest wait.",
	},
	{
		[]string{"io.ReadAll", "ioutil.ReadAll", "os.ReadFile", "os.readFileContents", "bytes.(*Buffer).ReadFrom"},
		"Stream it with io.Copy or a decoder, or read into a buffer from bufpool.",
		"Stream it with io.Copy or a decoder. If it must be whole, cap it (http.MaxBytesReader, io.LimitReader) and call headroom.Reserve first.",
	},
	{
		[]string{"image/png.", "image/jpeg.", "image.New"}, "",
		"Check the dimensions with image.DecodeConfig, and call headroom.Reserve with width*height*4 before decoding.",
	},
	{
		[]string{"bytes.growSlice", "bytes.makeSlice", "strings.(*Builder)", "json.Marshal"},
		"Write to the destination as you go, or reuse a buffer of the final size from bufpool.",
		"Write to the destination as you go, instead of building the whole in memory.",
	},
}

// frameRebuilds reports whether a stack builds what need be built only once, which is a fault at any size.
func frameRebuilds(stack evidence.Stack) bool {
	fix := frameFixFor(stack).churn
	return fix == frameFixes[0].churn || fix == frameFixes[1].churn
}

// frameFixFor looks at the calls under the user's own, since those above it did not choose to allocate.
func frameFixFor(stack evidence.Stack) frameFix {
	if own := userFrame(stack); own != nil {
		stack = stack[:slices.Index(stack, *own)]
	}
	for _, fix := range frameFixes {
		if frameAny(stack, fix.calls...) {
			return fix
		}
	}
	return frameFix{}
}
