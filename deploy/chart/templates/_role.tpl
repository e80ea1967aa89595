{{/*
A binding to the service's account, and its role up to the rules, which the caller appends.
Takes a list: the service, and a namespace, or "" for the whole hub.
*/}}
{{- define "fleetstream.role" }}
{{- $service := index . 0 }}
{{- $namespace := index . 1 }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
{{- $name := include "fleetstream.name" $service }}
{{- $metadata := dict "name" $name "labels" (include "fleetstream.labels" $service | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ $service.root.Release.Namespace | quote }}, name: {{ $name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
{{- end }}
