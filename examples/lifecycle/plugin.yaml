# Fleetstream annotates this once with fleetstream.dev/lifecycle: managed. Set that to self, and the selector rests.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: inventory
spec:
  installStrategy: {type: Selector, clusterSelector: {}}
  resources:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: inventory}
      data: {cluster: "${{ cluster.name }}"}
