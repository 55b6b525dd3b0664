// Package grpcadmit is a recipe: a gRPC server that learns what each method costs, and refuses a call before reading it
// when memory is short.
package grpcadmit

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/headroom/headroom"
)

// ServerOptions keeps a client from sending more than 64 KiB of a call that is still waiting.
func ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.StaticStreamWindowSize(64 << 10), grpc.StaticConnWindowSize(16 << 20)}
}

// Admitting returns a registrar whose services' calls wait for memory. Register health checks with the server itself.
func Admitting(server grpc.ServiceRegistrar) grpc.ServiceRegistrar { return registrar{server} }

type registrar struct{ server grpc.ServiceRegistrar }

func (r registrar) RegisterService(service *grpc.ServiceDesc, implementation any) {
	s := *service
	s.Methods, s.Streams = slices.Clone(s.Methods), slices.Clone(s.Streams)
	for i, method := range s.Methods {
		route := s.ServiceName + "/" + method.MethodName
		s.Methods[i].Handler = func(server any, call context.Context, decode func(any) error, next grpc.UnaryServerInterceptor) (any, error) {
			ctx, done, err := admit(call, route)
			if err != nil {
				return nil, err
			}
			defer func() { context.AfterFunc(call, done) }() // the reply is still to be encoded
			reply, err := method.Handler(server, ctx, decode, next)
			return reply, explain(ctx, err)
		}
	}
	for i, method := range s.Streams {
		route := s.ServiceName + "/" + method.StreamName
		s.Streams[i].Handler = func(server any, stream grpc.ServerStream) error {
			ctx, done, err := admit(stream.Context(), route)
			if err != nil {
				return err
			}
			defer done()
			return explain(ctx, method.Handler(server, admittedStream{stream, ctx}))
		}
	}
	r.server.RegisterService(&s, implementation)
}

func admit(ctx context.Context, route string) (context.Context, func(), error) {
	ctx, done, err := headroom.Admit(ctx, route)
	if errors.Is(err, headroom.ErrNoRoom) {
		return ctx, done, status.Error(codes.Unavailable, "the server is short of memory: try again")
	}
	return ctx, done, status.FromContextError(err).Err()
}

// explain names the cause where a call failed because it was cancelled for memory. Its handler has run in part, so the code
// is not one that clients retry.
func explain(ctx context.Context, err error) error {
	if err != nil && errors.Is(context.Cause(ctx), headroom.ErrNoRoom) {
		return status.Error(codes.ResourceExhausted, "the server ran short of memory during the call")
	}
	return err
}

type admittedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s admittedStream) Context() context.Context { return s.ctx }
