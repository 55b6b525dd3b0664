package grpcadmit

import (
	"context"
	"encoding/json"
	"net"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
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
	"github.com/headroom/headroom/httpmem"
)

// exhaust has the calls allocate until they are known to be expensive, and then reserves the room for them.
func (s *service) exhaust(t *testing.T) (release func()) {
	const size = squeeze.Limit / 4 // well over the tenth of the limit that reservations leave to requests
	conn, handle := s.dial(t), s.handle
	s.handle = func(context.Context) {
		held := make([]byte, size) // untouched, or the race detector's shadow of it would stay and fill the limit
		runtime.GC()
		runtime.KeepAlive(held)
	}
	for name, call := range calls {
		squeeze.Until(t, "the cost is learnt", func() bool {
			call(t.Context(), conn, 0)
			return slices.ContainsFunc(routes(t), func(r route) bool {
				return strings.HasSuffix(r.Name, name) && r.Cost > size*3/4 && r.Admitted > 2
			})
		})
	}
	s.handle = handle
	s.decoded.Store(0)
	debug.FreeOSMemory()
	untilRunning(t, 0)
	// The governor counts what the calls held until its next sample, and that would become room.
	squeeze.Until(t, "the garbage is gone", func() bool {
		release, err := headroom.TryReserve(t.Context(), squeeze.Limit*85/100)
		if err == nil {
			release()
		}
		return err == nil
	})
	return squeeze.Fill(t, size/16)
}

var calls = map[string]func(context.Context, *grpc.ClientConn, int) error{"UnaryCall": unaryCall, "FullDuplexCall": streamCall}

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

func serve(t *testing.T, handle func(context.Context)) *service {
	squeeze.Start(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &service{CodecV2: encoding.GetCodecV2("proto"), handle: handle, address: listener.Addr().String()}
	server := grpc.NewServer(append(ServerOptions(), grpc.ForceServerCodecV2(s))...)
	pb.RegisterTestServiceServer(Admitting(server), s)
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
		t.Fatalf("got %v, want %v; routes %+v, use %+v", err, code, routes(t), headroom.Current().Use)
	}
}

func TestARefusedCallIsNeverDecoded(t *testing.T) {
	s := serve(t, idle)
	conn := s.dial(t)
	release := s.exhaust(t)
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.Unavailable)
	wantCode(t, streamCall(t.Context(), conn, 0), codes.Unavailable)
	release()
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.OK)
	if n := s.decoded.Load(); n != 1 {
		t.Errorf("%d requests were decoded, want only the one that was admitted", n)
	}
}

func TestHealthChecksAreExempt(t *testing.T) {
	s := serve(t, idle)
	client := healthpb.NewHealthClient(s.dial(t))
	s.exhaust(t)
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
	s := serve(t, idle)
	tries := &attempts{onRetry: s.exhaust(t)}
	conn := s.dial(t, append(DialOptions(4<<20), grpc.WithStatsHandler(tries))...)
	wantCode(t, unaryCall(t.Context(), conn, 1<<20), codes.OK)
	if tries.count.Load() != 2 || s.decoded.Load() != 1 {
		t.Errorf("%d tries and %d decoded, want 2 and 1", tries.count.Load(), s.decoded.Load())
	}
}

func TestEveryCallGivesItsPlaceBack(t *testing.T) {
	s := serve(t, func(context.Context) { t.Error("a handler ran") })
	conn := s.dial(t)
	// Field 3 of the request is a message, which these bytes are not.
	undecodable := &pb.SimpleResponse{OauthScope: "\x7f"}
	wantCode(t, conn.Invoke(t.Context(), pb.TestService_UnaryCall_FullMethodName, undecodable, &pb.Empty{}), codes.Internal)
	wantCode(t, unaryCall(t.Context(), conn, 5<<20), codes.ResourceExhausted)
	untilRunning(t, 0)

	// This sends its headers and no request.
	ctx, cancel := context.WithCancel(t.Context())
	_, err := conn.NewStream(ctx, &grpc.StreamDesc{}, pb.TestService_UnaryCall_FullMethodName)
	wantCode(t, err, codes.OK)
	untilRunning(t, 1)
	cancel()
	untilRunning(t, 0)
}

func TestAHandlerCountsAfterTheClientGivesUp(t *testing.T) {
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			abandoned, finish := make(chan struct{}), make(chan struct{})
			s := serve(t, func(ctx context.Context) {
				giveUp()
				<-ctx.Done()
				close(abandoned)
				<-finish
			})
			wantCode(t, call(ctx, s.dial(t), 1), codes.Canceled)
			<-abandoned
			untilRunning(t, 1)
			close(finish)
			untilRunning(t, 0)
		})
	}
}

type route struct {
	Name              string
	Cost              int64 `json:"cost_bytes"`
	Running, Admitted int
}

func routes(t *testing.T) []route {
	response := httptest.NewRecorder()
	httpmem.Debug().ServeHTTP(response, httptest.NewRequest("GET", "/", nil))
	var page struct{ Routes []route }
	if err := json.Unmarshal(response.Body.Bytes(), &page); err != nil {
		t.Fatal(err)
	}
	return page.Routes
}

func untilRunning(t *testing.T, want int) {
	t.Helper()
	squeeze.Until(t, "the right number of calls run", func() bool {
		running := 0
		for _, route := range routes(t) {
			running += route.Running
		}
		return running == want
	})
}
