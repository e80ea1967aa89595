# Gives each tenant's namespace a quota, which follows the namespace's team labels.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: quotas
spec:
  installStrategy: {type: Selector, clusterSelector: {}}
  hooks:
    - name: quota
      target: {apiVersion: v1, kind: Namespace, selector: {matchLabels: {tenant: "true"}}}
      changes: [Labels]
      when: "!object.metadata.name.startsWith('scratch-')"
      propagate: {labels: ["team.example.com/*"]}
      resources:
        - apiVersion: v1
          kind: ResourceQuota
          metadata: {name: tenant}
          spec:
            hard: {pods: "${{ object.metadata.labels[?'pods'].orValue('20') }}"}
