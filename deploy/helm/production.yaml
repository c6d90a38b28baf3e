# An example: your own servers, two connector pools, and scaling on backlog.
existingSecret: gatehouse-servers
servers:
  bundled: false
  natsReplicas: 3
  caSecret: servers-ca

bot:
  existingSecrets: [gatehouse-bot]
  files:
    agent.json:
      name: helper
      model: { provider: openai, name: gpt-5 }
    gateways/slack.json: { type: slack, botTokenEnvVar: SLACK_BOT_TOKEN, appTokenEnvVar: SLACK_APP_TOKEN }
    tools/time.ts: |
      export default { description: 'Tell the time', run: () => new Date().toISOString() };

defaults:
  replicas: 2
services:
  webhooks:
    autoscaling: { enabled: true }
  runner:
    autoscaling: { enabled: true, maxReplicas: 12 }
connectors:
  all: null
  chat: { types: [slack, discord, telegram], replicas: 3 }
  mail: { types: [email] }

keda:
  enabled: true
  prometheusUrl: http://prometheus-operated.monitoring:9090
ingress:
  enabled: true
  host: bot.example.com
  tlsSecret: bot-tls
networkPolicy:
  httpFrom:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: ingress } }
  metricsFrom:
    - namespaceSelector: { matchLabels: { kubernetes.io/metadata.name: monitoring } }
monitoring:
  serviceMonitor: true
  prometheusRule: true
  dashboards: true
  otlpEndpoint: http://collector.monitoring:4318
