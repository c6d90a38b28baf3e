{{- with .Values.ingress }}
{{- if .enabled }}
{{- $name := include "gatehouse.name" $ }}
{{- if not (or $.Values.bot.files $.Values.bot.inImage) }}{{ fail "The demo bot is open to everyone. Give bot.files or bot.inImage before you enable the Ingress." }}{{ end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "gatehouse.labels" $ | nindent 4 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{ hosts: [{{ quote .host }}], secretName: {{ .tlsSecret }} }]
  {{- end }}
  rules:
    - host: {{ required "The Ingress needs ingress.host." .host | quote }}
      http:
        paths:
          {{- range $service, $paths := dict "webhooks" (list "/webhooks" "/gateways" "/interactions") "api" .apiPaths }}
          {{- range $paths }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service: { name: {{ $name }}-{{ $service }}, port: { name: http } }
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
