# Undoes recordings.yaml.
spec:
  template:
    spec:
      containers:
        - name: app # EDIT: your container
          env:
            - {name: HEADROOM_DIR, $patch: delete}
          volumeMounts:
            - {mountPath: /headroom/recordings, $patch: delete}
      volumes:
        - {name: headroom-recordings, $patch: delete}
