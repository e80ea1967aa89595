{{/* Takes the line with its name, the events, the weight and the deletion policies. */}}
{{- define "job" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{ index . 0 }}
  annotations:
    helm.sh/hook: {{ index . 1 | quote }}
    helm.sh/hook-weight: {{ index . 2 | quote }}
    {{- with index . 3 }}
    helm.sh/hook-delete-policy: {{ quote . }}
    {{- end }}
spec:
  template:
    spec: {restartPolicy: Never, containers: [{name: main, image: "registry.invalid/task:1"}]}
{{- end }}
