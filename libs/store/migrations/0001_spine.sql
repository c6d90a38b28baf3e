-- Up Migration

-- The tables that every message writes to have no foreign keys: each would cost a look-up and a row lock a message.

CREATE TABLE workspaces (
  id text PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO workspaces (id) VALUES ('default');

CREATE TABLE threads (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL REFERENCES workspaces (id),
  connection text NOT NULL,
  key text NOT NULL,
  is_group boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

-- The id is derived from workspace, connection and platform id, so the primary key is the deduplication.
CREATE TABLE messages (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  thread_id uuid NOT NULL,
  seq bigint GENERATED ALWAYS AS IDENTITY,
  connection text NOT NULL,
  platform_id text NOT NULL,
  sender jsonb NOT NULL,
  in_group boolean NOT NULL,
  text text NOT NULL,
  context text,
  reply_to jsonb NOT NULL,
  caller jsonb,
  outcome text NOT NULL,
  received_at timestamptz NOT NULL,
  stored_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX messages_in_thread ON messages (thread_id, seq);

-- A turn has the id of the message that asked for it.
CREATE TABLE turns (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  thread_id uuid NOT NULL,
  seq bigint GENERATED ALWAYS AS IDENTITY,
  sender_id text NOT NULL,
  steers boolean NOT NULL,
  state text NOT NULL DEFAULT 'queued',
  attempt integer NOT NULL DEFAULT 0,
  takeovers integer NOT NULL DEFAULT 0,
  claimed_until timestamptz,
  interrupted boolean NOT NULL DEFAULT false,
  merged_into uuid,
  transcript jsonb,
  history_tokens integer NOT NULL DEFAULT 0,
  input_tokens integer NOT NULL DEFAULT 0,
  output_tokens integer NOT NULL DEFAULT 0,
  reply text,
  failure text,
  created_at timestamptz NOT NULL DEFAULT now(),
  started_at timestamptz,
  finished_at timestamptz
) WITH (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX turns_open ON turns (thread_id, seq) WHERE state IN ('queued', 'running', 'waiting');
CREATE UNIQUE INDEX turns_one_started ON turns (thread_id) WHERE state IN ('running', 'waiting');
CREATE INDEX turns_history ON turns (thread_id, seq) WHERE history_tokens > 0;

CREATE TABLE deliveries (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL,
  thread_id uuid NOT NULL,
  seq bigint GENERATED ALWAYS AS IDENTITY,
  message_id uuid,
  connection text NOT NULL,
  kind text NOT NULL,
  address jsonb NOT NULL,
  text text NOT NULL,
  state text NOT NULL DEFAULT 'pending',
  attempt integer NOT NULL DEFAULT 0,
  -- The next attempt of a pending delivery, or the end of the claim on one that is being sent.
  due_at timestamptz NOT NULL DEFAULT now(),
  sent_ids jsonb NOT NULL DEFAULT '[]',
  part jsonb NOT NULL DEFAULT '{}',
  repeats integer NOT NULL DEFAULT 0,
  error text,
  created_at timestamptz NOT NULL DEFAULT now(),
  finished_at timestamptz
) WITH (fillfactor = 85, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX deliveries_open ON deliveries (thread_id, seq) WHERE finished_at IS NULL;
CREATE INDEX deliveries_troubled ON deliveries (connection) WHERE state = 'failed' OR repeats > 0;
CREATE INDEX deliveries_in_thread ON deliveries (thread_id, finished_at) WHERE finished_at IS NOT NULL;

-- Events that could not be stored as messages, kept byte for byte.
CREATE TABLE set_aside_events (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  payload bytea NOT NULL,
  reason text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE connection_states (
  workspace_id text NOT NULL REFERENCES workspaces (id),
  connection text NOT NULL,
  state text NOT NULL DEFAULT 'disconnected',
  last_error text,
  send_error text,
  updated_at timestamptz NOT NULL,
  PRIMARY KEY (workspace_id, connection)
);
