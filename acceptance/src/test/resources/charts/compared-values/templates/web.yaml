apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"
  names: "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Release.Service }}"
  {{ .Values.colour }}: chosen
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, colour: {{ .Values.colour }}}
      annotations: {restart: {{ uuidv4 | quote }}}
    spec: {containers: [{name: web, image: "registry.invalid/web:1"}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  annotations: {helm.sh/resource-policy: keep}
