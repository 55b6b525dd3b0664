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
# Static, since it runs in containers that hold nothing else.
CGO_ENABLED=0 GOWORK=off GOBIN=$work go install "github.com/benbjohnson/litestream/cmd/litestream@$version"
mv "$work/litestream" "$program"
