# Turns on the recorder of a program that imports auto, on a volume that outlives the container.
spec:
  template:
    spec:
      containers:
        - name: app # EDIT: your container
          env:
            - {name: HEADROOM_DIR, value: /headroom/recordings}
          volumeMounts:
            - {name: headroom-recordings, mountPath: /headroom/recordings}
      volumes:
        # On disk: with "medium: Memory" the files would count against the limit.
        - {name: headroom-recordings, emptyDir: {}}
