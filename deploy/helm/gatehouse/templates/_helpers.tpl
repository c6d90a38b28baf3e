{{/* Short enough for the longest suffix: a connector pool's. */}}
{{- define "gatehouse.name" -}}
{{ ternary .Release.Name (printf "%s-gatehouse" .Release.Name) (contains "gatehouse" .Release.Name) | trunc 36 | trimSuffix "-" }}
{{- end }}

{{- define "gatehouse.selector" -}}
app.kubernetes.io/name: gatehouse
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gatehouse.labels" -}}
{{ include "gatehouse.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "gatehouse.secret" -}}
{{ .Values.existingSecret | default (include "gatehouse.name" .) }}
{{- end }}

{{/* Each service and connector pool by name, with the defaults filled in. */}}
{{- define "gatehouse.workloads" -}}
{{- $all := dict }}
{{- range $service, $own := .Values.services }}
{{- $_ := set $all $service (mergeOverwrite (deepCopy $.Values.defaults) $own (dict "service" $service)) }}
{{- end }}
{{- range $pool, $own := .Values.connectors }}
{{- if kindIs "map" $own }}
{{- $_ := set $all (printf "connector-%s" $pool) (mergeOverwrite (deepCopy $.Values.defaults) $own (dict "service" "connector")) }}
{{- end }}
{{- end }}
{{- toYaml $all }}
{{- end }}

{{/* The text of each file in the bot's folder, by path. */}}
{{- define "gatehouse.botFiles" -}}
{{- $files := .Values.bot.files | default (.Files.Get "files/demo-bot.yaml" | fromYaml) }}
{{- if not (hasKey $files "agent.json") }}{{ fail "bot.files needs an agent.json." }}{{ end }}
{{- $texts := dict }}
{{- range $path, $content := $files }}
{{- $_ := set $texts $path (ternary $content (toPrettyJson $content) (kindIs "string" $content)) }}
{{- end }}
{{- toJson $texts }}
{{- end }}

{{/* Named after its content, so that a change rolls the pods, and old pods never see new files. */}}
{{- define "gatehouse.botConfigMap" -}}
{{ include "gatehouse.name" . }}-bot-{{ include "gatehouse.botFiles" . | sha256sum | trunc 10 }}
{{- end }}

{{/* Takes the user's id. */}}
{{- define "gatehouse.podSecurity" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "gatehouse.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* Takes the root and a key of the Secret. */}}
{{- define "gatehouse.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: { name: {{ include "gatehouse.secret" (index . 0) }}, key: {{ index . 1 }} }
{{- end }}

{{/* What every pod of our image has. Takes the root and a workload. It ends inside the list of volumes. */}}
{{- define "gatehouse.pod" -}}
{{- $ := index . 0 }}
{{- $workload := index . 1 -}}
{{ include "gatehouse.podSecurity" 1000 }}
{{- with $.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . }}
  {{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $workload $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
volumes:
  - { name: tmp, emptyDir: {} }
  {{- with $.Values.servers.caSecret }}
  - name: ca
    secret: { secretName: {{ . }}, items: [{ key: ca.crt, path: ca.crt }] }
  {{- end }}
  {{- range $workload.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{/* What every container of our image has. Takes the root and a workload. It ends inside the list of mounts. */}}
{{- define "gatehouse.container" -}}
{{- $ := index . 0 }}
{{- $workload := index . 1 }}
{{- $name := include "gatehouse.name" $ -}}
image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $.Values.image.pullPolicy }}
{{ include "gatehouse.containerSecurity" . }}
resources: {{ toJson $workload.resources }}
env:
  {{- include "gatehouse.secretVariable" (list $ "GATEHOUSE_SEALING_KEYS") | nindent 2 }}
  {{- if $.Values.servers.bundled }}
  {{- range list "NATS_PASSWORD" "REDIS_PASSWORD" "POSTGRES_PASSWORD" }}
  {{- include "gatehouse.secretVariable" (list $ .) | nindent 2 }}
  {{- end }}
  - { name: GATEHOUSE_NATS_URL, value: "nats://gatehouse:$(NATS_PASSWORD)@{{ $name }}-nats:4222" }
  - { name: GATEHOUSE_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@{{ $name }}-redis:6379" }
  - { name: GATEHOUSE_DATABASE_URL, value: "postgres://gatehouse:$(POSTGRES_PASSWORD)@{{ $name }}-postgres:5432/gatehouse" }
  {{- else }}
  {{- range list "GATEHOUSE_NATS_URL" "GATEHOUSE_REDIS_URL" "GATEHOUSE_DATABASE_URL" }}
  {{- include "gatehouse.secretVariable" (list $ .) | nindent 2 }}
  {{- end }}
  - { name: GATEHOUSE_NATS_REPLICAS, value: {{ $.Values.servers.natsReplicas | quote }} }
  {{- end }}
  {{- if $.Values.servers.caSecret }}
  - { name: NODE_EXTRA_CA_CERTS, value: /etc/gatehouse/ca.crt }
  {{- end }}
  {{- with $.Values.monitoring.otlpEndpoint }}
  - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }} }
  {{- end }}
  {{- range $variable, $value := $workload.env }}
  - { name: {{ quote $variable }}, value: {{ quote $value }} }
  {{- end }}
volumeMounts:
  - { name: tmp, mountPath: /tmp }
  {{- if $.Values.servers.caSecret }}
  - { name: ca, mountPath: /etc/gatehouse, readOnly: true }
  {{- end }}
  {{- range $workload.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
