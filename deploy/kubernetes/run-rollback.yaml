# Undoes run.yaml.
spec:
  template:
    spec:
      initContainers:
        - {name: headroom-install, $patch: delete}
      containers:
        - name: app # EDIT: your container
          command: null # EDIT: the container's own command, if it had one
          volumeMounts:
            - {mountPath: /headroom/bin, $patch: delete}
            - {mountPath: /headroom/run, $patch: delete}
      volumes:
        - {name: headroom-bin, $patch: delete}
        - {name: headroom-run, $patch: delete}
