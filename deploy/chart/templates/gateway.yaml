{{- if (.Values.gateway).enabled }}
{{- $ports := list (dict "name" "agents" "containerPort" 8443) }}
{{- $args := list "--gateway-listen=0.0.0.0:8443" }}
{{- $service := dict "root" . "name" "gateway" "values" .Values.gateway "port" 8425 "otherPorts" $ports "args" $args "noKafka" true }}
{{ include "fleetstream.workload" $service }}
{{- with .Values.gateway.service }}
---
# Apart from the other Service, so that the metrics are not exposed with it.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "fleetstream.name" (dict "root" $ "name" "agents") }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "fleetstream.labels" (dict "root" $ "name" "agents") | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .type }}
  selector: {{- include "fleetstream.selector" $service | nindent 4 }}
  ports:
    - {name: tls, port: {{ .port }}, targetPort: agents}
{{- end }}
{{ include "fleetstream.role" (list $service "") }}
rules:
  # Which members have an agent.
  - apiGroups: [fleetstream.dev]
    resources: [fleetclusters]
    verbs: [list, watch]
{{ include "fleetstream.role" (list $service "fleetstream") }}
rules:
  # Its own keys, and neither the sealing key nor a kubeconfig.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [fleetstream-gateway]
    verbs: [list, watch]
  # Which replica has a member's tunnel, and which join token has been used.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
{{- end }}
