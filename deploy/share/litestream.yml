# The server drains for up to 25s of this. Keep it under the stop_grace_period in compose.yaml.
shutdown-timeout: 55s

dbs:
  - path: /data/share.db
    # The default of 1s holds uploads under 64 MiB a second.
    monitor-interval: 250ms
    replica:
      url: ${REPLICA_URL}
