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
  # A second agent would fence the first.
  replicas: 1
  strategy: {type: Recreate}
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
          env:
            - {name: JAVA_OPTS, value: "-XX:MaxRAMPercentage=60"}
            - name: FLEETSTREAM_SCHEMA_REGISTRY_AUTH
              valueFrom: {secretKeyRef: {name: fleetstream-agent, key: registry-login, optional: true}}
          ports: [{name: http, containerPort: 8424}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 384Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/fleetstream, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: settings, secret: {secretName: fleetstream-agent}}
        - {name: tmp, emptyDir: {}}
