# Undoes sidecar.yaml.
spec:
  template:
    spec:
      shareProcessNamespace: null # EDIT: remove this line if the pod shared it before
      initContainers:
        - {name: headroom-record, $patch: delete}
      volumes:
        - {name: headroom-sidecar, $patch: delete}
