{{- define "fleetstream.pod" -}}
{{- $all := .root.Values -}}
metadata:
  labels: {{- merge (include "fleetstream.labels" . | fromYaml) ($all.podLabels | default dict) | toYaml | nindent 4 }}
  {{- with $all.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "fleetstream.name" . }}
  automountServiceAccountToken: {{ not .noToken }}
  # Every flag has a variable, and a Service named fleetstream would set FLEETSTREAM_PORT.
  enableServiceLinks: false
  terminationGracePeriodSeconds: {{ $all.terminationGracePeriodSeconds }}
  {{- $security := $all.podSecurityContext | default dict | deepCopy }}
  {{- /* A new volume belongs to root. OpenShift refuses a group outside the namespace's range. */}}
  {{- if and (.values.persistence).enabled (not (hasKey $security "fsGroup")) (not (.root.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
  {{- $_ := set $security "fsGroup" 65532 }}
  {{- end }}
  securityContext: {{- toYaml $security | nindent 4 }}
  {{- with $all.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with get $all $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "fleetstream.selector" . | nindent 10 }}
  containers:
    - name: {{ .name }}
      image: {{ include "fleetstream.image" . | quote }}
      imagePullPolicy: {{ $all.image.pullPolicy }}
      args: {{- include "fleetstream.args" . | nindent 8 }}
      env:
        - {name: JAVA_OPTS, value: {{ $all.javaOptions | default "" | quote }}}
        {{- with and (not .noKafka) $all.schemaRegistry.authSecret }}
        {{- $_ := required "schemaRegistry.authSecret needs schemaRegistry.url." $all.schemaRegistry.url }}
        - name: FLEETSTREAM_SCHEMA_REGISTRY_AUTH
          valueFrom:
            secretKeyRef: {name: {{ quote . }}, key: {{ quote $all.schemaRegistry.authKey }}}
        {{- end }}
        {{- with $all.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - {name: http, containerPort: {{ .port }}}
        {{- with .otherPorts }}{{ toYaml . | nindent 8 }}{{ end }}
      # The port opens before Kafka is reached or state is restored, so this covers the JVM's start alone.
      startupProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: {path: /healthz, port: http}
        timeoutSeconds: 5
        periodSeconds: 10
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: http}
        timeoutSeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      resources: {{- toYaml .values.resources | nindent 8 }}
      securityContext: {{- toYaml $all.securityContext | nindent 8 }}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
        {{- if and (not .noKafka) $all.kafka.configSecret }}
        - {name: kafka, mountPath: /etc/fleetstream/kafka, readOnly: true}
        {{- end }}
        {{- with $all.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- if not (.values.persistence).enabled }}
    - {name: data, emptyDir: {}}
    {{- end }}
    - {name: tmp, emptyDir: {}}
    {{- with and (not .noKafka) $all.kafka.configSecret }}
    - name: kafka
      secret: {secretName: {{ quote . }}}
    {{- end }}
    {{- with $all.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{/* Flags rather than variables: a flag that the image does not know is refused, and a variable ignored. */}}
{{- define "fleetstream.args" -}}
{{- $kafka := .root.Values.kafka -}}
- {{ .name }}
- --bind=0.0.0.0
- --port={{ .port }}
- --data-dir=/data
{{- if eq .root.Values.logFormat "json" }}
- --log-format=json
{{- end }}
{{- if not .noKafka }}
- {{ required "set kafka.bootstrapServers to your Kafka's HOST:PORT." $kafka.bootstrapServers | printf "--kafka=%s" | quote }}
{{- if $kafka.configSecret }}
- --kafka-config=/etc/fleetstream/kafka/{{ $kafka.configKey }}
{{- end }}
- --topic-prefix={{ $kafka.topicPrefix }}
- --partitions={{ $kafka.partitions }}
{{- with $kafka.replicationFactor }}
- --replication-factor={{ . }}
{{- end }}
{{- with $kafka.retention }}
- --retention={{ . }}
{{- end }}
{{- with $kafka.auditRetention }}
- --audit-retention={{ . }}
{{- end }}
{{- with .root.Values.schemaRegistry.url }}
- {{ printf "--schema-registry=%s" . | quote }}
{{- end }}
{{- end }}
{{- range concat (.args | default list) (.values.extraArgs | default list) }}
- {{ quote . }}
{{- end }}
{{- end }}
