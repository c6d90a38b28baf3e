# The defaults are a trial: a demo bot, on one copy of each server. ../production.yaml shows a real deployment.

# Build it from the Dockerfile, and push it where your cluster can pull it.
image:
  repository: gatehouse
  # By default, the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  pullSecrets: []

bot:
  # The bot's folder, by path: agent.json, gateways/slack.json, tools/refund.ts. Each is text, or JSON written as YAML.
  # A change rolls the pods. With none, a demo agent runs.
  files: {}
  # The image has the folder at /bot. For tools that import packages.
  inImage: false
  # Secrets whose keys become variables, such as SLACK_BOT_TOKEN.
  existingSecrets: []

# A Secret with GATEHOUSE_SEALING_KEYS and, for your own servers, GATEHOUSE_NATS_URL, GATEHOUSE_REDIS_URL and
# GATEHOUSE_DATABASE_URL. For bundled servers it needs NATS_PASSWORD, REDIS_PASSWORD and POSTGRES_PASSWORD in place of
# the URLs, each of letters only. With none, the chart makes one, and keeps it when it is uninstalled.
existingSecret: ''

servers:
  bundled: true
  # How many NATS servers keep each stream: 3 on a three-node cluster.
  natsReplicas: 1
  # A Secret whose ca.crt is trusted, beside the usual authorities.
  caSecret: ''
  # The rest is for bundled servers.
  storageClass: ''
  nats: { image: 'nats:2.11-alpine', storage: 10Gi }
  redis: { image: 'redis:7.4-alpine' }
  postgres: { image: 'postgres:17-alpine', storage: 10Gi }

# For every service and connector pool. Each can override any of it.
defaults:
  replicas: 1
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  env: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  volumes: []
  volumeMounts: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 8
    cpuPercent: 70
    # With KEDA: a Prometheus query, and how much of its result calls for one pod.
    backlogQuery: ''
    backlogPerPod: 100

services:
  webhooks: {}
  orchestrator:
    autoscaling:
      backlogQuery: 'max(gatehouse_backlog{namespace="{{ .Release.Namespace }}", stage="orchestrator"})'
  runner:
    autoscaling:
      backlogQuery: 'max(gatehouse_backlog{namespace="{{ .Release.Namespace }}", stage="runner"})'
  egress:
    autoscaling:
      backlogQuery: 'max(gatehouse_backlog{namespace="{{ .Release.Namespace }}", stage="egress"})'
  api: {}

# Pools of connectors, such as `chat: { types: [slack, discord], replicas: 3 }`. A pool with no types takes every
# type: remove this one with `all: null`.
connectors:
  all: {}

keda:
  # Scales on backlog as well as on CPU, wherever autoscaling is enabled and has a backlogQuery.
  enabled: false
  prometheusUrl: ''

ingress:
  enabled: false
  className: ''
  host: ''
  tlsSecret: ''
  annotations: {}
  # What goes to the api service. "/" includes the console.
  apiPaths: [/]

networkPolicy:
  enabled: true
  # Who may reach webhooks and api, and who the metrics, as NetworkPolicy peers. With none, anyone may.
  httpFrom: []
  metricsFrom: []
  # NetworkPolicy rules. With none, the pods may reach anything.
  egress: []

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # A ConfigMap for Grafana's sidecar.
  dashboards: false
  labels: {}
  otlpEndpoint: ''
