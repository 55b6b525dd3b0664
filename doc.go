// Package headroom keeps a Go program alive and fast inside its memory limit.
//
// Its governor measures all that the kernel counts against the limit, and steers the collector by it:
//
//   - GOMEMLIMIT follows the limit, less a reserve and less the memory outside Go (cgo, mmap, child processes, tmpfs).
//   - GOGC is raised while that saves CPU and memory is spare, and the memory is given back when it no longer does.
//   - Where no setting can help, it publishes [Pressure], so that the program can do less.
//
// [Reserve] makes work wait until its memory fits. Packages httpmem and bufpool do so for requests and buffers.
//
// Most programs need only the blank import of [github.com/headroom/headroom/auto]. Call [Start] instead to give
// options in code. [Current] and [OnPressure] work with either.
//
// # Environment
//
// The variables override [Options], so that a deployed program can be changed without a new build.
// A bad value is a warning, and is ignored.
//
//	HEADROOM             on (default), off, observe (change nothing) or force (override GOMEMLIMIT and GOGC too)
//	HEADROOM_LIMIT       a size (512MiB), or a share of the limit found (80%)
//	HEADROOM_RESERVE     the margin, as a size or a share
//	HEADROOM_TARGET      the use up to which memory is spent to save CPU, beyond the reserve; 0 leaves GOGC alone
//	HEADROOM_WHEN_STUCK  relax (default) or exit
//	HEADROOM_LOG         off, warn, info (default) or debug
//
// A GOMEMLIMIT or GOGC from the environment, or set by other code in the process, stays as set.
package headroom
