package bufpool

import (
	"context"
	"io"
)

// copySize is the size of io.Copy's own buffer.
const copySize = 32 << 10

// Copy is like [io.Copy], through one buffer from the pool. It stops between reads once ctx has ended.
//
// It never hands the work to a WriteTo or ReadFrom method, since those of files and connections often allocate a buffer
// of their own. Where the kernel can copy, as from a file to a plain TCP connection, io.Copy is faster.
func (p *Pool) Copy(ctx context.Context, dst io.Writer, src io.Reader) (written int64, err error) {
	size := int64(copySize)
	if p.budget > 0 {
		size = min(size, p.budget)
	}
	buf, err := p.Get(ctx, int(size))
	if err != nil {
		return 0, err
	}
	defer buf.Release()
	for mem := buf.Bytes(); ctx.Err() == nil; {
		n, readErr := src.Read(mem)
		if n > 0 {
			wrote, err := dst.Write(mem[:n])
			written += int64(min(max(wrote, 0), n))
			if err != nil {
				return written, err
			}
			if wrote != n {
				return written, io.ErrShortWrite
			}
		}
		if readErr == io.EOF {
			return written, nil
		}
		if readErr != nil {
			return written, readErr
		}
	}
	return written, ctx.Err()
}
