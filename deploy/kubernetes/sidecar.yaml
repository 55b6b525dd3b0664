# Records a program from a container of its own, which outlives the kill. Needs Kubernetes 1.29 or later.
spec:
  template:
    spec:
      shareProcessNamespace: true
      initContainers:
        - name: headroom-record
          image: your-registry/headroom # EDIT: built from deploy/Dockerfile, with its tag
          # This makes it a sidecar, which starts before the program and stops after it.
          restartPolicy: Always
          # EDIT: the name of the program's process. Add its pprof address, such as "localhost:6060", to get the line at fault.
          args: [record, --dir, /headroom/sidecar, --name, app]
          volumeMounts:
            - {name: headroom-sidecar, mountPath: /headroom/sidecar}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 64Mi} # EDIT: add "cpu: 100m" if the pod must stay Guaranteed, or a quota needs it
          securityContext:
            # EDIT: the program's user and group, or its cgroup and mappings cannot be read.
            runAsUser: 10001
            runAsGroup: 10001
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: headroom-sidecar, emptyDir: {}}
