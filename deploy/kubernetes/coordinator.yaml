apiVersion: v1
kind: Service
metadata:
  name: deepmate
spec:
  selector: {app.kubernetes.io/name: deepmate, app.kubernetes.io/component: coordinator}
  ports:
    - {name: grpc, port: 7878, targetPort: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: deepmate-coordinator
spec:
  # A store has one coordinator.
  replicas: 1
  serviceName: deepmate
  selector:
    matchLabels: &labels {app.kubernetes.io/name: deepmate, app.kubernetes.io/component: coordinator}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coordinator
          image: deepmate
          args: [coordinator]
          env:
            - name: DEEPMATE_TOKEN
              valueFrom:
                secretKeyRef: {name: deepmate, key: token}
          ports:
            - {name: grpc, containerPort: 7878}
          # A large store takes a while to resume.
          startupProbe:
            httpGet: {path: /healthz, port: grpc}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 7878}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: grpc}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
