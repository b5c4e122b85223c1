apiVersion: apps/v1
kind: Deployment
metadata:
  name: deepmate-worker
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/name: deepmate, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        # No probes: a worker has no port, and the coordinator takes a silent one's tasks away.
        - name: worker
          image: deepmate
          # A restart would bring a worker that was turned away back under a new id.
          args: [worker, --coordinator, "http://deepmate:7878", --stay-away]
          env:
            - name: DEEPMATE_TOKEN
              valueFrom:
                secretKeyRef: {name: deepmate, key: token}
            - name: DEEPMATE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          # The table takes half of the limit, up to 512 MB for each thread.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# A worker is either idle or flat out, so the pods double while there is work for all of them.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: deepmate-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: deepmate-worker}
  minReplicas: 1
  maxReplicas: 32
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
