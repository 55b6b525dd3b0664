// Package share is the root of headroom-share, a file-sharing server that moves gigabytes in a few dozen MiB.
// The program is in cmd/headroom-share.
package share
