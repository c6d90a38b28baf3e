-- Up Migration

-- Set by a decision, so that a turn which waits, or is about to, looks at its requests again.
ALTER TABLE turns ADD COLUMN nudged boolean NOT NULL DEFAULT false;
ALTER TABLE deliveries ADD COLUMN details jsonb;

CREATE SEQUENCE approval_numbers MINVALUE 0 START 0;

CREATE TABLE approvals (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  code text NOT NULL UNIQUE,
  connection text NOT NULL,
  thread_id uuid NOT NULL,
  thread_key text NOT NULL,
  turn_id uuid NOT NULL,
  -- The place of the tool call in that turn's transcript.
  call text NOT NULL,
  requester jsonb NOT NULL,
  tool text NOT NULL,
  tool_version text NOT NULL,
  -- JSON as text, so that it stays exactly what the approver saw.
  input text NOT NULL,
  input_schema jsonb NOT NULL,
  edited boolean NOT NULL DEFAULT false,
  decisions jsonb NOT NULL,
  quorum integer NOT NULL,
  holds_thread boolean NOT NULL,
  prompts jsonb NOT NULL,
  votes jsonb NOT NULL DEFAULT '[]',
  outcome text,
  revision integer NOT NULL DEFAULT 0,
  asked_at timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  closed_at timestamptz
);
CREATE INDEX approvals_open ON approvals (expires_at) WHERE outcome IS NULL;
CREATE INDEX approvals_open_in_thread ON approvals (thread_id) WHERE outcome IS NULL;
CREATE INDEX approvals_of_turn ON approvals (turn_id);
CREATE INDEX approvals_by_prompt ON approvals USING gin (prompts jsonb_path_ops);

CREATE TABLE grants (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  person text NOT NULL,
  tool text NOT NULL,
  -- Null for a grant that holds in every thread.
  thread_id uuid,
  granted_by text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE nonces (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  expires_at timestamptz NOT NULL
);
CREATE INDEX nonces_by_expiry ON nonces (expires_at);
