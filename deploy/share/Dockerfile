# The file-sharing server. The context holds static Linux binaries:
#
#   CGO_ENABLED=0 GOOS=linux go build ./share/cmd/headroom-share    # a release archive has it already
#   docker build -f deploy/share/Dockerfile --target share -t headroom-share .

# There is no mkdir to run, but WORKDIR makes a folder too.
FROM scratch AS folder
WORKDIR /empty

FROM scratch AS share
COPY headroom-share /usr/local/bin/
# A new named volume takes its owner from the folder that it is mounted over.
COPY --from=folder --chown=65532:65532 /empty /data
# There is no /tmp, and SQLite sorts a long history of downloads in a file.
ENV PATH=/usr/local/bin SQLITE_TMPDIR=/data
USER 65532:65532
EXPOSE 4001
ENTRYPOINT ["headroom-share"]
CMD ["--db", "/data/share.db"]

# The server as Litestream's child, for compose.yaml. This one also needs litestream in the context.
FROM share AS replicated
COPY litestream /usr/local/bin/
COPY --from=folder --chown=65532:65532 /empty /replica
ENTRYPOINT ["litestream"]
CMD ["replicate", "-restore-if-db-not-exists", "-exec", "headroom-share --db /data/share.db"]
