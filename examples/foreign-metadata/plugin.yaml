# Strips the labels and annotations that others add, but not Kubernetes' own, and lets an autoscaler have the replicas.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: portal
spec:
  installStrategy: {type: Selector, clusterSelector: {}}
  namespace: portal
  parameters: {version: "1"}
  drift:
    foreignMetadata: Remove
    ignore: [{kind: Deployment, name: portal, paths: [/spec/replicas]}]
  resources:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: portal}
      spec:
        replicas: 1
        selector: {matchLabels: {app: portal}}
        template:
          metadata: {labels: {app: portal}}
          spec:
            containers: [{name: portal, image: "registry.example.com/platform/portal:${{ params.version }}"}]
