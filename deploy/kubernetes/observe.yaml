# A trial: headroom measures, logs what it would set, and changes nothing. For a program that imports auto, or with run.yaml.
spec:
  template:
    spec:
      containers:
        - name: app # EDIT: your container
          env:
            - {name: HEADROOM, value: observe}
