# docs/mcp.md says why each of these fails.
server:
  - logging-set-level
  - tools-call-with-logging
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - resources-subscribe
  - resources-unsubscribe
  - server-sse-polling
  - server-sse-multiple-streams
