{{/*
The named templates take one service, as a dict: "root" is the chart's context, and "name" the
service's command. Those that run it also read "values", "port", "otherPorts", "args", "noKafka" and "noToken".
*/}}

{{/* Kubernetes makes a label of a StatefulSet's name, which leaves 52 characters for it. */}}
{{- define "fleetstream.name" -}}
{{ .root.Release.Name | replace "." "-" | trunc 39 | trimSuffix "-" }}-{{ .name }}
{{- end }}

{{- define "fleetstream.selector" -}}
app.kubernetes.io/name: fleetstream
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "fleetstream.labels" -}}
{{ include "fleetstream.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "fleetstream.metadata" -}}
metadata:
  name: {{ include "fleetstream.name" . }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: {{- include "fleetstream.labels" . | nindent 4 }}
{{- end }}

{{- define "fleetstream.image" -}}
{{ .root.Values.image.repository }}:{{ .root.Values.image.tag | default .root.Chart.AppVersion }}
{{- end }}
