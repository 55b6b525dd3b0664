# The release archives. CONTRIBUTING.md says how to make a release.
version: 2
project_name: headroom
dist: dist/release

env:
  - CGO_ENABLED=0
  # Each program takes the versions of its own go.mod, as "go install" does.
  - GOWORK=off

before:
  hooks:
    - .ci/pin --check
    - .ci/release/completions

builds:
  - &build
    id: headroom
    binary: headroom
    dir: cmd
    main: ./headroom
    targets: [linux_amd64, linux_arm64, linux_386, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64, windows_386]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/headroom/headroom/cmd/cli.released=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: headroom-share
    binary: headroom-share
    dir: share
    main: ./cmd/headroom-share

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - deploy/Dockerfile
      - deploy/share/*
      - deploy/kubernetes/*
      - deploy/systemd/*
      - deploy/prometheus/alerts.yml
      - deploy/grafana/*
      - src: dist/completions/*
        dst: completions

checksum:
  name_template: checksums.txt

release:
  draft: true
