agent.json: { name: demo, description: 'A demo: a few lines of code, and no model.' }
agent.ts: |
  export default ({ text }: { text: string }) => `(Demo agent, not a model.) You said: ${text}`;
gateways/api.json: { exposes: agent, path: /agent, public: true }
