package grpcadmit

import "google.golang.org/grpc"

// DialOptions makes a client retry refused calls whose requests are up to largest bytes.
func DialOptions(largest int) []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithDefaultServiceConfig(`{"methodConfig": [{"name": [{}], "retryPolicy": {
			"retryableStatusCodes": ["UNAVAILABLE"], "maxAttempts": 5,
			"initialBackoff": "0.2s", "backoffMultiplier": 3, "maxBackoff": "5s"}}]}`),
		// By default a request over 256 KiB is not kept for a retry, whatever the policy says.
		grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(largest)),
	}
}
