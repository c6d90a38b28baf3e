{{- $pod := include "gatehouse.pod" (list . .Values.defaults) }}
{{- $container := include "gatehouse.container" (list . .Values.defaults) }}
# Not a hook: one that ran first would find no bundled Postgres, and one that ran last would never run under --wait.
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each release has its own.
  name: {{ include "gatehouse.name" . }}-migrate-{{ print .Release.Revision .Chart.AppVersion .Values.defaults.podAnnotations $pod $container | sha256sum | trunc 10 }}
  labels: {{- include "gatehouse.labels" . | nindent 4 }}
spec:
  backoffLimit: 20
  template:
    metadata:
      labels:
        {{- include "gatehouse.labels" . | nindent 8 }}
        app.kubernetes.io/component: migrate
      annotations: {{ toJson .Values.defaults.podAnnotations }}
    spec:
      restartPolicy: OnFailure
      {{- $pod | nindent 6 }}
      containers:
        - name: migrate
          args: [migrate, /tmp]
          {{- $container | nindent 10 }}
