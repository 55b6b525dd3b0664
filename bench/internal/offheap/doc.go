// Package offheap gives workloads memory outside the Go heap.
package offheap
