{{- if not .Values.existingSecret }}
{{- if not .Values.servers.bundled }}{{ fail "With servers.bundled false, existingSecret must name a Secret with the servers' URLs." }}{{ end }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "gatehouse.secret" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "gatehouse.secret" . }}
  labels: {{- include "gatehouse.labels" . | nindent 4 }}
  annotations:
    # The volumes outlive the release, and are of no use without it.
    helm.sh/resource-policy: keep
data:
  {{- range list "GATEHOUSE_SEALING_KEYS" "NATS_PASSWORD" "REDIS_PASSWORD" "POSTGRES_PASSWORD" }}
  {{ . }}: {{ get $kept . | default (randAlpha 43 | b64enc) }}
  {{- end }}
{{- end }}
