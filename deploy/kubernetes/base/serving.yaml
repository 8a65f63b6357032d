# A patch for every Deployment. The name is a placeholder.
apiVersion: apps/v1
kind: Deployment
metadata: {name: every}
spec:
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata:
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8082"}
    spec:
      # Stopping takes the time in BILLET_DRAIN, and then up to 28 seconds.
      terminationGracePeriodSeconds: 35
      containers:
        - name: billet
          env: [{name: BILLET_DRAIN, value: 5s}]
          ports: [{name: ops, containerPort: 8082}]
          livenessProbe: {httpGet: {path: /healthz, port: ops}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: ops}, periodSeconds: 2}
