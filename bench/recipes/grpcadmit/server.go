// Package grpcadmit is a recipe: a gRPC server that refuses a call before decoding it when memory is short.
package grpcadmit

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/headroom/headroom"
)

// ServerOptions admits a call only if cost(method) bytes can be reserved for it. cost must not block.
func ServerOptions(cost func(method string) int64) []grpc.ServerOption {
	// This runs on the connection's reader, with its lock held: waiting here would stall every call on it.
	admit := func(ctx context.Context, info *tap.Info) (context.Context, error) {
		if strings.HasPrefix(info.FullMethodName, "/grpc.health.v1.Health/") {
			return ctx, nil
		}
		release, err := headroom.TryReserve(ctx, cost(info.FullMethodName))
		switch {
		case errors.Is(err, headroom.ErrNoRoom):
			return ctx, status.Error(codes.Unavailable, "the server is short of memory: try again")
		case errors.Is(err, headroom.ErrTooLarge):
			return ctx, status.Error(codes.ResourceExhausted, err.Error()) // no retry can help
		case err != nil:
			return ctx, status.FromContextError(err).Err()
		}
		// Many calls never reach a handler, but the context of every one ends.
		return context.WithValue(ctx, key{}, reservation{release, context.AfterFunc(ctx, release)}), nil
	}
	unary := func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		defer keep(ctx)()
		return handler(ctx, request)
	}
	stream := func(server any, s grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		defer keep(s.Context())()
		return handler(server, s)
	}
	return []grpc.ServerOption{grpc.InTapHandle(admit), grpc.ChainUnaryInterceptor(unary), grpc.ChainStreamInterceptor(stream)}
}

type key struct{}

type reservation struct {
	release func()
	detach  func() bool
}

// keep holds the reservation until done is called, since a handler goes on using memory after its client gives up.
func keep(ctx context.Context) (done func()) {
	r, ok := ctx.Value(key{}).(reservation)
	if !ok || !r.detach() {
		return func() {}
	}
	return func() { context.AfterFunc(ctx, r.release) } // the reply is still to be encoded
}
