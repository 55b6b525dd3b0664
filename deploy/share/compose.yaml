# The file-sharing server with Litestream, which restores the database if the volume is empty. See share/docs/deploy.md.
services:
  share:
    build:
      context: ../..
      dockerfile: deploy/share/Dockerfile
      target: replicated
    environment:
      PS_SHARED_SECRET: "${PS_SHARED_SECRET:?set it to the secret that you will log in with}"
      HEADROOM_DIR: /data/headroom
      # Compose restarts a container that exits, but not one that is unhealthy.
      HEADROOM_WHEN_STUCK: exit
      REPLICA_URL: "${REPLICA_URL:-file:///replica/share}"
      # Passed on if they are set.
      LITESTREAM_ACCESS_KEY_ID:
      LITESTREAM_SECRET_ACCESS_KEY:
      PS_BEHIND_PROXY:
      HEADROOM_SHARE_BASE_PATH:
    ports:
      # Plain HTTP, so only for a proxy on this machine.
      - "${SHARE_LISTEN:-127.0.0.1:4001}:4001"
    volumes:
      - data:/data
      - replica:/replica
      - ./litestream.yml:/etc/litestream.yml:ro
    # For both programs. The same figure twice leaves no swap.
    mem_limit: 256m
    memswap_limit: 256m
    restart: unless-stopped
    # The server drains for up to 25 s, and then Litestream sends the rest.
    stop_grace_period: 60s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  # On the same disk as the data, so only for a trial: set REPLICA_URL.
  replica:
