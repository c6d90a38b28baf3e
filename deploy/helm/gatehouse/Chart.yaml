apiVersion: v2
name: gatehouse
description: One AI agent on every chat platform, with no message lost
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
