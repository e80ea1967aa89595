# Database's CRD has a status subresource, and no Pod uses the claim.
apiVersion: sources.example.com/v1
kind: Database
metadata: {name: main, namespace: default}
spec: {size: 1}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: late}
provisioner: example.com/disk
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: dumps, namespace: default}
spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
