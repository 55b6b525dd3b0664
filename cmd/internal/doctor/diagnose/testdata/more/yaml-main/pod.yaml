apiVersion: v1
kind: Pod
spec:
  containers:
  - env:
    - name: GODEBUG
      value: gctrace=1
    image: depot:1.8
    name: depot
    resources:
      limits:
        memory: 512Mi
  - image: fluent/fluent-bit:3
    name: fluent-bit
    resources:
      limits:
        memory: 64Mi
status:
  containerStatuses:
  - containerID: containerd://1
    lastState: 
      terminated:
        exitCode: 137
        reason: OOMKilled
    name: depot
    restartCount: 3
  - containerID: containerd://2
    lastState: {}
    name: fluent-bit
    restartCount: 0
