#!/bin/sh
# Builds the Litestream that the tests and the benchmark run, into the user's
# cache directory. It does nothing when that is there already.
set -eu

version=v0.5.18
cache=${XDG_CACHE_HOME:-$HOME/.cache}/headroom-rig
program=${HEADROOM_TEST_LITESTREAM:-$cache/litestream-$version}
[ -x "$program" ] && exit 0

mkdir -p "$(dirname "$program")"
work=$(mktemp -d "$program.XXXXXX")
trap 'rm -rf "$work"' EXIT
# Most of it is clients for clouds, which no test calls, so those are not worth optimising.
set --
for unused in cloud.google.com google.golang.org go.opentelemetry.io github.com/envoyproxy github.com/cncf \
	github.com/aws github.com/Azure github.com/aliyun github.com/nats-io; do
	set -- "$@" "-gcflags=$unused/...=-N -l -dwarf=false"
done
# Static, since it runs in containers that hold nothing else.
CGO_ENABLED=0 GOWORK=off GOBIN=$work go install "$@" "github.com/benbjohnson/litestream/cmd/litestream@$version"
mv "$work/litestream" "$program"
