# A role that finds another schema than its own exits, and is restarted, until this has finished.
apiVersion: batch/v1
kind: Job
metadata: {name: billet-migrate, labels: {app.kubernetes.io/component: migrate}}
spec:
  # A Job cannot be changed. To upgrade before this time has passed, delete it first.
  ttlSecondsAfterFinished: 86400
  template:
    metadata: {labels: {app.kubernetes.io/component: migrate}}
    spec:
      restartPolicy: Never
      containers:
        - name: billet
          image: billet
          args: [migrate]
          envFrom: [{configMapRef: {name: billet}}, {secretRef: {name: billet-migrate}}]
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
