{{- $peers := .Values.console.allowFrom }}
{{- $service := dict "root" . "name" "console" "values" .Values.console "port" 8420 "args" (list "--authenticate") }}
{{ include "fleetstream.workload" $service }}
{{- with $peers }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "fleetstream.metadata" $service }}
spec:
  podSelector:
    matchLabels: {{- include "fleetstream.selector" $service | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports: [{port: {{ $service.port }}}]
{{- end }}
{{ include "fleetstream.role" (list $service "") }}
rules:
  # "wait" compares the versions of these, and of their sources, with those that a status reflects.
  - apiGroups: [fleetstream.dev]
    resources: [fleetclusters, fleetplugins]
    verbs: [list]
  # A plugin's page shows its status.
  - apiGroups: [fleetstream.dev]
    resources: [fleetplugins]
    verbs: [get]
  # The hub checks readers' tokens.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
{{- range prepend .Values.hub.sourceNamespaces "fleetstream" | uniq }}
{{ include "fleetstream.role" (list $service .) }}
rules:
  # RBAC has no right to metadata alone, so "wait" compares Secrets with its user's own rights.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list]
{{- end }}
