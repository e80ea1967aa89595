# Adds a sidecar, a rule and a DNS zone to objects that it does not own. Deleting it takes out just those.
apiVersion: fleetstream.dev/v1alpha1
kind: FleetPlugin
metadata:
  name: archiver
spec:
  installStrategy: {type: Selector, clusterSelector: {}}
  parameters: {version: "1"}
  hooks:
    - name: sidecar
      target: {apiVersion: v1, kind: Pod, namespace: db, selector: {matchLabels: {app: pg}}}
      merge:
        spec:
          containers:
            - name: archiver
              image: "registry.example.com/db/archiver:${{ params.version }}"
              resources: {limits: {cpu: 0.5, memory: 1024Mi}}
      # For the Pods that an operator makes itself, with no Deployment in between.
      admission: true
      replacePods: OneAtATime
    - name: rule
      target: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, namespace: db, selector: {matchLabels: {app: pg}}}
      merge:
        rules: [{apiGroups: [""], resources: [secrets], resourceNames: [archive], verbs: [get]}]
      inheritMetadata: true
    - name: zone
      target: {apiVersion: v1, kind: ConfigMap, namespace: db, name: coredns}
      merge:
        data:
          Corefile: |
            ${{ object.data.Corefile }}archive.internal:53 {
                forward . 10.0.0.2
            }
