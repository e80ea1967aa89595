{{- /* It reaches no cluster, so its account has no role and its Pods have no token. */}}
{{ include "fleetstream.workload" (dict "root" . "name" "reconciler" "values" .Values.reconciler "port" 8422 "noToken" true) }}
