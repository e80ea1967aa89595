# What a database operator made on the member, long before the plugin existed.
apiVersion: v1
kind: Namespace
metadata: {name: db}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pg, namespace: db, labels: {app: pg}}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pooler, namespace: db}
spec:
  selector: {matchLabels: {app: pg}}
  template:
    metadata: {labels: {app: pg}}
    spec:
      containers: [{name: pooler, image: registry.example.com/db/pooler:1}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: db}
data:
  Corefile: |
    .:53 {
        forward . /etc/resolv.conf
        cache 30
    }
