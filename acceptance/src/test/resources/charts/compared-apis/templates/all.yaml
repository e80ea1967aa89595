apiVersion: v1
kind: ConfigMap
metadata: {name: capabilities}
data:
  kubernetes: "{{ with .Capabilities.KubeVersion }}{{ .Version }} {{ .GitVersion }} {{ .Major }} {{ .Minor }}{{ end }}"
  helm: "{{ .Capabilities.HelmVersion.Version }}"
  removed: "{{ .Capabilities.APIVersions.Has "batch/v1beta1" }}"
  {{- /* Not the groups that other tests have added to one of the servers. */}}
  {{- range .Capabilities.APIVersions | sortAlpha | uniq }}
  {{- if regexMatch `^(v1|[a-z]+|[a-z.]+\.k8s\.io|compared\.example)(/|$)` . }}
  {{ replace "/" "_" . }}: served
  {{- end }}
  {{- end }}
---
apiVersion: compared.example/v1
kind: Gauge
metadata: {name: main}
spec: {colour: {{ .Values.colour }}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: only-{{ .Values.colour }}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: dials.templated.compared.example}
spec:
  group: templated.compared.example
  scope: Namespaced
  names: {kind: Dial, plural: dials}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
