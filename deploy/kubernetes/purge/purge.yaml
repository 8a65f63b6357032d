apiVersion: batch/v1
kind: CronJob
metadata:
  name: billet-purge
  labels: {app.kubernetes.io/name: billet}
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app.kubernetes.io/name: billet, app.kubernetes.io/component: purge}}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: billet
              image: billet
              args: [purge, --expired-for=30d]
              envFrom: [{configMapRef: {name: billet}}, {secretRef: {name: billet-purge}}]
              securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
              resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 256Mi}}
