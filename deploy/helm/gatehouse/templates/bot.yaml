{{- if and .Values.bot.inImage .Values.bot.files }}{{ fail "Set bot.files or bot.inImage, not both." }}{{ end }}
{{- if not .Values.bot.inImage }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gatehouse.botConfigMap" . }}
  labels: {{- include "gatehouse.labels" . | nindent 4 }}
immutable: true
data:
  {{- range $path, $text := include "gatehouse.botFiles" . | fromJson }}
  {{ replace "/" "__" $path | quote }}: {{ toJson $text }}
  {{- end }}
{{- end }}
