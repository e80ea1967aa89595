{{- $args := list }}
{{- range .Values.allowExec }}{{ $args = append $args (print "--allow-exec=" .) }}{{ end }}
{{- $service := dict "root" . "name" "applier" "values" .Values.applier "port" 8423 "args" $args }}
{{ include "fleetstream.workload" $service }}
{{ include "fleetstream.role" (list $service "") }}
rules:
  # Status, and a plugin's finalizer and annotations.
  - apiGroups: [fleetstream.dev]
    resources: [fleetplugins, fleetplugins/status, fleetclusters/status]
    verbs: [patch]
  {{- if .Values.hub.member }}
  # The rules of cluster-admin: a plugin may hold any kind, and roles that grant anything.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: ["*"]
  - nonResourceURLs: ["*"]
    verbs: ["*"]
  {{- end }}
{{- range concat (list "fleetstream") .Values.hub.kubeconfigNamespaces .Values.hub.clusterApiNamespaces | uniq }}
{{ include "fleetstream.role" (list $service .) }}
rules:
  # The members' kubeconfigs, and the sealing key.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  {{- if eq . "fleetstream" }}
  # The Lease that keeps a second installation off the hub.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fleetstream]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [fleetstream]
    verbs: [get]
  {{- end }}
{{- end }}
