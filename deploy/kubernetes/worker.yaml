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
          args: [worker, --coordinator, "http://deepmate:7878", --hash, "1024"]
          env:
            - name: DEEPMATE_TOKEN
              valueFrom:
                secretKeyRef: {name: deepmate, key: token}
            - name: DEEPMATE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          # Keep the memory above --hash.
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {memory: 1536Mi}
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
