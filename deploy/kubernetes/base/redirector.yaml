apiVersion: apps/v1
kind: Deployment
metadata: {name: billet-redirector, labels: {app.kubernetes.io/component: redirector}}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: redirector}}
  template:
    metadata: {labels: {app.kubernetes.io/component: redirector}}
    spec:
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app.kubernetes.io/component: redirector}}}
      containers:
        - name: billet
          image: billet
          args: [redirector]
          envFrom: [{configMapRef: {name: billet}}, {secretRef: {name: billet-redirector}}]
          ports: [{name: public, containerPort: 8080}]
          resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 768Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: billet-redirector}
spec:
  selector: {app.kubernetes.io/component: redirector}
  ports: [{name: public, port: 8080, targetPort: public}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: billet-redirector}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app.kubernetes.io/component: redirector}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: billet-redirector}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: billet-redirector}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  # Scale down slowly, because a redirector that stops loses its cache.
  behavior: {scaleDown: {stabilizationWindowSeconds: 900}}
