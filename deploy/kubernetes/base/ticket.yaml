apiVersion: apps/v1
kind: Deployment
metadata: {name: billet-ticket}
spec:
  replicas: 2
  selector: {matchLabels: {app.kubernetes.io/component: ticket}}
  template:
    metadata: {labels: {app.kubernetes.io/component: ticket}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app.kubernetes.io/component: ticket}}}
      containers:
        - name: billet
          image: billet
          args: [ticket]
          envFrom: [{configMapRef: {name: billet}}, {secretRef: {name: billet-ticket}}]
          ports: [{name: tickets, containerPort: 8083}]
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: billet-ticket}
spec:
  selector: {app.kubernetes.io/component: ticket}
  ports: [{name: tickets, port: 8083, targetPort: tickets}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billet-ticket}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/component: ticket}}
