# Healthy with or without the Monitor API. Apply crd.yaml to a member, and its Monitor follows at once.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: profiler
spec:
  installStrategy: {type: Selector, clusterSelector: {}}
  namespace: profiler
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: profiler}
      data: {interval: 30s}
    - apiVersion: monitoring.example.com/v1
      kind: Monitor
      metadata:
        name: profiler
        # Without this the plugin would be Waiting for the API.
        annotations: {fleetstream.dev/optional: "true"}
      spec: {port: metrics}
