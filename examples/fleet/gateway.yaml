# Patches and image rules: a vendor's manifests stay as they came, and are adapted on the way.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gateway-manifests
  namespace: fleetstream
data:
  install.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: gateway}
    spec:
      replicas: 1
      selector:
        matchLabels: {app: gateway}
      template:
        metadata:
          labels: {app: gateway}
        spec:
          containers:
            - name: proxy
              image: registry.example.com/vendor/gateway:1.8.4
              ports: [{name: http, containerPort: 8080}]
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: gateway}
    spec:
      selector: {app: gateway}
      ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: gateway
spec:
  installStrategy:
    type: Selector
    clusterSelector:
      matchExpressions: [{key: region, operator: Exists}]
  namespace: gateway
  sources:
    - configMap: {namespace: fleetstream, name: gateway-manifests}
  parameters: {replicas: 1}
  overrides:
    - clusterSelector:
        matchLabels: {env: prod}
      parameters: {replicas: 3}
  patches:
    - target: {kind: Deployment, name: gateway}
      merge:
        spec: {replicas: "${{ params.replicas }}"}
  images:
    - from: registry.example.com
      to: "mirror.${{ cluster.labels.region }}.example.com"
