-- Up Migration

-- A thread that people have taken from the agent. The row goes when the agent takes it back.
CREATE TABLE handoffs (
  thread_id uuid PRIMARY KEY,
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  -- Null where the agent itself asked for a person.
  taken_by text,
  reason text,
  called boolean NOT NULL DEFAULT false,
  paused_at timestamptz NOT NULL DEFAULT now(),
  resume_after_ms float8 NOT NULL
);

-- Days are UTC's, by this server's clock. A connection's total has a row of its own, so that reading it sums nothing.
CREATE TABLE daily_tokens (
  workspace_id text NOT NULL,
  connection text NOT NULL,
  day date NOT NULL,
  is_total boolean NOT NULL,
  sender_id text NOT NULL,
  sender_name text,
  user_id uuid,
  turns integer NOT NULL,
  input_tokens float8 NOT NULL,
  output_tokens float8 NOT NULL,
  PRIMARY KEY (connection, day, is_total, sender_id)
) WITH (fillfactor = 70);

-- Apart from the tokens, so that egress and the runners never wait for each other.
CREATE TABLE daily_sends (
  workspace_id text NOT NULL,
  connection text NOT NULL,
  day date NOT NULL,
  sends integer NOT NULL,
  PRIMARY KEY (connection, day)
) WITH (fillfactor = 50);

-- Troubles that have been noticed, so that each is told once.
CREATE TABLE alerts (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  key text NOT NULL UNIQUE,
  trouble jsonb NOT NULL,
  due_at timestamptz NOT NULL DEFAULT now(),
  seen_at timestamptz NOT NULL DEFAULT now(),
  told boolean NOT NULL DEFAULT false
);

ALTER TABLE turns ADD COLUMN alerted boolean NOT NULL DEFAULT false;
ALTER TABLE deliveries ADD COLUMN alerted boolean NOT NULL DEFAULT false;
ALTER TABLE set_aside_events ADD COLUMN alerted boolean NOT NULL DEFAULT false;
CREATE INDEX turns_to_alert ON turns (workspace_id) WHERE state = 'failed' AND NOT alerted;
CREATE INDEX deliveries_to_alert ON deliveries (workspace_id) WHERE state = 'failed' AND NOT alerted;
