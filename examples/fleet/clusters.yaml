# Two members. `fleetstream cluster add` makes such an object, and the Secret that it names.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetCluster
metadata:
  name: east
  labels: {env: prod, region: us-east}
spec:
  connection:
    kubeconfigSecret: {namespace: fleetstream, name: east-kubeconfig}
  plugins:
    # A cluster's own parameters win over the plugin's.
    - name: backup
      parameters: {bucket: east-backups}
---
apiVersion: fleetstream.dev/v1alpha1
kind: FleetCluster
metadata:
  name: west
  labels: {env: staging, region: eu-west}
spec:
  connection:
    kubeconfigSecret: {namespace: fleetstream, name: west-kubeconfig}
