apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: {{ .Values.colour }}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback,pre-delete
    helm.sh/hook-weight: "-5"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: v1
kind: Secret
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "2"
stringData:
  revision: "{{ .Release.Revision }}"
  token: {{ randAlphaNum 16 | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: once
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "2"}
data: {colour: {{ .Values.colour }}}
{{ include "job" (list "name: migrate" "pre-install,pre-upgrade" 10 "hook-succeeded") }}
{{ include "job" (list "name: check" "pre-install,pre-upgrade,post-rollback" 2 "") }}
{{ include "job" (list "name: announce" "post-install,post-upgrade" 0 "before-hook-creation") }}
{{ include "job" (list "generateName: report-" "post-install,post-upgrade" 1 "hook-failed") }}
{{ include "job" (list "name: restore" "pre-rollback" 3 "hook-succeeded,hook-failed") }}
{{ include "job" (list "name: drain" "pre-delete" 0 "hook-succeeded") }}
{{ include "job" (list "name: sweep" "post-delete" 0 "") }}
{{ include "job" (list "name: probe" "test" 0 "") }}
