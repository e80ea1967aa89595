{{- $ca := genCA "compared" 30 }}
apiVersion: v1
kind: Secret
metadata: {name: authority}
type: kubernetes.io/tls
data:
  tls.crt: {{ $ca.Cert | b64enc }}
  tls.key: {{ $ca.Key | b64enc }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: {{ .Release.Name }}}
webhooks:
  - name: unused.compared.example
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      caBundle: {{ $ca.Cert | b64enc }}
      service: {namespace: {{ .Release.Namespace }}, name: web}
---
apiVersion: v1
kind: Secret
metadata: {name: session}
stringData:
  token: {{ randAlphaNum 24 | quote }}
