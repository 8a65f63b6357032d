apiVersion: apps/v1
kind: Deployment
metadata: {name: billet-creator}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: creator}}
  template:
    metadata: {labels: {app.kubernetes.io/component: creator}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app.kubernetes.io/component: creator}}}
      containers:
        - name: billet
          image: billet
          args: [creator, --ticket=http://billet-ticket:8083]
          envFrom: [{configMapRef: {name: billet}}, {secretRef: {name: billet-creator}}]
          ports: [{name: api, containerPort: 8081}]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: billet-creator}
spec:
  selector: {app.kubernetes.io/component: creator}
  ports: [{name: api, port: 8081, targetPort: api}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billet-creator}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/component: creator}}
