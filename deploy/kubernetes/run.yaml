# Puts "headroom run" in front of an image that you cannot rebuild.
spec:
  template:
    spec:
      initContainers:
        - name: headroom-install
          image: your-registry/headroom # EDIT: built from deploy/Dockerfile, with its tag
          args: [install, /headroom/bin]
          volumeMounts:
            - {name: headroom-bin, mountPath: /headroom/bin}
          # Requests equal limits, so that a Guaranteed pod stays so.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: 100m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      containers:
        - name: app # EDIT: your container
          # EDIT: after "--", the container's own command. If it has none, the image's ENTRYPOINT, and then the
          # image's CMD too, unless the container has args.
          command: [/headroom/bin/headroom, run, --record, /headroom/run, --, /app]
          volumeMounts:
            - {name: headroom-bin, mountPath: /headroom/bin, readOnly: true}
            - {name: headroom-run, mountPath: /headroom/run}
      volumes:
        - {name: headroom-bin, emptyDir: {}}
        - {name: headroom-run, emptyDir: {}}
