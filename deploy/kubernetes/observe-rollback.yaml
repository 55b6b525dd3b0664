# Undoes observe.yaml. The trial ends, and headroom begins to act.
spec:
  template:
    spec:
      containers:
        - name: app # EDIT: your container
          env:
            - {name: HEADROOM, $patch: delete}
