export const SERVICES = ['webhooks', 'connector', 'orchestrator', 'runner', 'egress', 'api'] as const;
export type ServiceName = (typeof SERVICES)[number];
