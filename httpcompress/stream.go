package httpcompress

// blockSize is the most that is compressed in one loan. It is the size of deflate's own blocks: a byte more would
// cost a block of its own.
const blockSize = 1<<16 - 1

// A coding is a value of Content-Encoding, with the encoders that the whole process shares for it.
type coding struct {
	name     string
	encoders *encoderPool
}

// An encoder compresses one block of any stream at a time.
type encoder interface {
	// encode returns the next bytes of s, from which a reader gets all of block; they are valid until the next call.
	// If resumed is set, the encoder's previous block was the previous block of s.
	encode(s *stream, block []byte, resumed, last bool) []byte
}

// A stream is all that a compressed body keeps between blocks.
type stream struct {
	coding  *coding
	ticket  ticket
	started bool // its header has been produced

	// These are gzip's.
	history  buffer
	checksum uint32
	size     uint32
}

// compress returns the next bytes of the stream in a buffer of their own, so that the encoder is back in its pool
// before they are sent.
func (s *stream) compress(block []byte, last bool) (out buffer) {
	var intact encoder // stays nil if it panics
	e, resumed := s.coding.encoders.get(s.ticket)
	defer func() { s.ticket = s.coding.encoders.put(intact, !last) }()
	out.append(e.encode(s, block, resumed, last))
	intact, s.started = e, true
	return out
}

// A sink collects an encoder's output. Since it cannot fail, neither can the encoder.
type sink []byte

func (s *sink) Write(p []byte) (int, error) {
	*s = append(*s, p...)
	return len(p), nil
}

// must stops at an error that only a bug can cause, before wrong bytes are sent.
func must(err error) {
	if err != nil {
		panic("httpcompress: " + err.Error())
	}
}
