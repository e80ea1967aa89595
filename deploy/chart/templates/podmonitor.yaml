{{- if (.Values.podMonitor).enabled }}
# Pods rather than Services: every process has metrics of its own, whether or not it is ready.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{- $monitor := dict "root" . "name" "metrics" }}
metadata:
  name: {{ include "fleetstream.name" $monitor }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "fleetstream.labels" $monitor | fromYaml) (.Values.podMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: fleetstream
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  podMetricsEndpoints:
    - {port: http, path: /metrics}
{{- end }}
