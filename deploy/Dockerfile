# The headroom command, for an init container or a sidecar. The context holds a static Linux binary:
#
#   CGO_ENABLED=0 GOOS=linux go build ./cmd/headroom    # a release archive has it already
#   docker build -f deploy/Dockerfile -t headroom .
FROM scratch
COPY headroom /usr/local/bin/
ENV PATH=/usr/local/bin
# A number, since Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
ENTRYPOINT ["headroom"]
