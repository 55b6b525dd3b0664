package grpcadmit

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	pb "google.golang.org/grpc/interop/grpc_testing"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/stats"
	"google.golang.org/grpc/status"

	"github.com/headroom/headroom"
	"github.com/headroom/headroom/bench/recipes/internal/squeeze"
)

const callCost = 64 << 20

// service is a server on loopback whose codec counts what it decodes.
type service struct {
	pb.UnimplementedTestServiceServer
	encoding.CodecV2
	decoded atomic.Int64
	handle  func(context.Context)
	address string
}

func (s *service) Unmarshal(data mem.BufferSlice, v any) error {
	s.decoded.Add(1)
	return s.CodecV2.Unmarshal(data, v)
}

func (s *service) UnaryCall(ctx context.Context, _ *pb.SimpleRequest) (*pb.SimpleResponse, error) {
	s.handle(ctx)
	return &pb.SimpleResponse{}, nil
}

func (s *service) FullDuplexCall(stream pb.TestService_FullDuplexCallServer) error {
	s.handle(stream.Context())
	return nil
}

func serve(t *testing.T, cost int64, handle func(context.Context)) *service {
	squeeze.Start(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &service{CodecV2: encoding.GetCodecV2("proto"), handle: handle, address: listener.Addr().String()}
	server := grpc.NewServer(append(ServerOptions(func(string) int64 { return cost }), grpc.ForceServerCodecV2(s))...)
	pb.RegisterTestServiceServer(server, s)
	healthpb.RegisterHealthServer(server, health.NewServer())
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return s
}

func (s *service) dial(t *testing.T, options ...grpc.DialOption) *grpc.ClientConn {
	options = append(options, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	conn, err := grpc.NewClient("passthrough:///"+s.address, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func idle(context.Context) {}

func unaryCall(ctx context.Context, conn *grpc.ClientConn, size int) error {
	_, err := pb.NewTestServiceClient(conn).UnaryCall(ctx, &pb.SimpleRequest{Payload: &pb.Payload{Body: make([]byte, size)}})
	return err
}

func streamCall(ctx context.Context, conn *grpc.ClientConn, _ int) error {
	stream, err := pb.NewTestServiceClient(conn).FullDuplexCall(ctx)
	if err == nil {
		_, err = stream.Recv()
	}
	return err
}

func wantCode(t *testing.T, err error, code codes.Code) {
	t.Helper()
	if status.Code(err) != code {
		t.Fatalf("got %v, want %v", err, code)
	}
}

func TestARefusedCallIsNeverDecoded(t *testing.T) {
	s := serve(t, callCost, idle)
	conn := s.dial(t)
	release := squeeze.Fill(t, callCost/2)
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.Unavailable)
	wantCode(t, streamCall(t.Context(), conn, 0), codes.Unavailable)
	release()
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.OK)
	if n := s.decoded.Load(); n != 1 {
		t.Errorf("%d requests were decoded, want only the one that was admitted", n)
	}
}

func TestHealthChecksAreExempt(t *testing.T) {
	client := healthpb.NewHealthClient(serve(t, callCost, idle).dial(t))
	squeeze.Fill(t, callCost/2)
	_, err := client.Check(t.Context(), &healthpb.HealthCheckRequest{})
	wantCode(t, err, codes.OK)
	watch, err := client.Watch(t.Context(), &healthpb.HealthCheckRequest{})
	wantCode(t, err, codes.OK)
	_, err = watch.Recv()
	wantCode(t, err, codes.OK)
}

// attempts counts a client's tries, and calls onRetry before each but the first.
type attempts struct {
	count   atomic.Int64
	onRetry func()
}

func (a *attempts) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context {
	if a.count.Add(1) > 1 {
		a.onRetry()
	}
	return ctx
}
func (*attempts) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (*attempts) HandleRPC(context.Context, stats.RPCStats)                         {}
func (*attempts) HandleConn(context.Context, stats.ConnStats)                       {}

func TestARetryGetsThroughOnceThereIsRoom(t *testing.T) {
	s := serve(t, callCost, idle)
	tries := &attempts{onRetry: squeeze.Fill(t, callCost/2)}
	conn := s.dial(t, append(DialOptions(4<<20), grpc.WithStatsHandler(tries))...)
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.OK)
	if tries.count.Load() != 2 || s.decoded.Load() != 1 {
		t.Errorf("%d tries and %d decoded, want 2 and 1", tries.count.Load(), s.decoded.Load())
	}
}

func TestWhatCanNeverFitIsNotRetried(t *testing.T) {
	tries := &attempts{onRetry: func() {}}
	conn := serve(t, 2*squeeze.Limit, idle).dial(t, append(DialOptions(4<<20), grpc.WithStatsHandler(tries))...)
	wantCode(t, unaryCall(t.Context(), conn, 1), codes.ResourceExhausted)
	if n := tries.count.Load(); n != 1 {
		t.Errorf("%d tries", n)
	}
}

func TestACallThatReachesNoHandlerLeaksNothing(t *testing.T) {
	s := serve(t, callCost, func(context.Context) { t.Error("a handler ran") })
	conn := s.dial(t)
	wantCode(t, conn.Invoke(t.Context(), "/no.Such/Method", &pb.Empty{}, &pb.Empty{}), codes.Unimplemented)
	wantCode(t, unaryCall(t.Context(), conn, 5<<20), codes.ResourceExhausted)
	// Field 3 of the request is a message, which these bytes are not.
	undecodable := &pb.SimpleResponse{OauthScope: "\x7f"}
	wantCode(t, conn.Invoke(t.Context(), pb.TestService_UnaryCall_FullMethodName, undecodable, &pb.Empty{}), codes.Internal)
	squeeze.UntilPromised(t, 0)

	// These send their headers and no request.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, end := range []func(){cancel, func() { conn.Close() }} {
		_, err := conn.NewStream(ctx, &grpc.StreamDesc{}, pb.TestService_UnaryCall_FullMethodName)
		wantCode(t, err, codes.OK)
		squeeze.UntilPromised(t, callCost)
		end()
		squeeze.UntilPromised(t, 0)
		ctx = t.Context()
	}
}

func TestAHandlerKeepsItsReservationAfterTheClientGivesUp(t *testing.T) {
	for name, call := range map[string]func(context.Context, *grpc.ClientConn, int) error{"unary": unaryCall, "stream": streamCall} {
		t.Run(name, func(t *testing.T) {
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			abandoned := make(chan struct{})
			s := serve(t, callCost, func(ctx context.Context) {
				giveUp()
				<-ctx.Done()
				close(abandoned)
				<-t.Context().Done()
			})
			conn := s.dial(t)
			wantCode(t, call(ctx, conn, 1), codes.Canceled)
			<-abandoned
			// An odd size marks a state from after the client left.
			_, err := healthpb.NewHealthClient(conn).Check(t.Context(), &healthpb.HealthCheckRequest{})
			wantCode(t, err, codes.OK)
			release, _ := headroom.Reserve(t.Context(), 1)
			defer release()
			squeeze.UntilPromised(t, callCost+1)
		})
	}
}

func TestABurstIsAdmittedOnlyAsFarAsItFits(t *testing.T) {
	const calls = 3 * squeeze.Limit / callCost
	var admitted, refused atomic.Int64
	finish := make(chan struct{})
	s := serve(t, callCost, func(context.Context) {
		admitted.Add(1)
		<-finish
	})
	conn := s.dial(t)
	var clients sync.WaitGroup
	for range calls {
		clients.Go(func() {
			if status.Code(unaryCall(t.Context(), conn, 1000)) == codes.Unavailable {
				refused.Add(1)
			}
		})
	}
	squeeze.Until(t, "every call is admitted or refused", func() bool { return admitted.Load()+refused.Load() == calls })
	close(finish)
	clients.Wait()
	if n := admitted.Load(); n == 0 || n*callCost > squeeze.Limit || s.decoded.Load() != n {
		t.Errorf("%d of %d were admitted, and %d decoded", n, calls, s.decoded.Load())
	}
}
