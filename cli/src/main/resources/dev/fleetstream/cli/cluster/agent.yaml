# What `cluster add --agent` prints, less the Secret's data, the image and the arguments.
apiVersion: v1
kind: Namespace
metadata:
  name: fleetstream-agent
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: fleetstream-agent, namespace: fleetstream-agent}
---
# Plugins may hold any kind of object.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fleetstream-agent}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: fleetstream-agent, namespace: fleetstream-agent}]
---
apiVersion: v1
kind: Secret
metadata: {name: fleetstream-agent, namespace: fleetstream-agent}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: fleetstream-agent, namespace: fleetstream-agent}
spec:
  replicas: 1
  selector: {matchLabels: {app.kubernetes.io/name: fleetstream-agent}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: fleetstream-agent}
    spec:
      serviceAccountName: fleetstream-agent
      # Variables such as FLEETSTREAM_PORT, made for a Service of that name, would be read as flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          ports: [{name: http, containerPort: 8424}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
