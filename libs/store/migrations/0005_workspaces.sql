-- Up Migration

ALTER TABLE workspaces
  ADD COLUMN name text NOT NULL DEFAULT 'Default',
  -- Its agent's settings, and what of the folder's it may use. The folder's own workspace has neither.
  ADD COLUMN agent jsonb NOT NULL DEFAULT '{}',
  ADD COLUMN granted jsonb NOT NULL DEFAULT '{}',
  ADD COLUMN tickets_filed integer NOT NULL DEFAULT 0;

-- Rises with every change to a workspace or a connection, so that a replica learns of all of them from one row.
CREATE TABLE registry (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  revision integer NOT NULL
);
INSERT INTO registry (revision) VALUES (0);

-- Those made at run time. Their credentials are sealed, in NATS.
CREATE TABLE connections (
  name text PRIMARY KEY,
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  type text NOT NULL,
  settings jsonb NOT NULL,
  identity jsonb NOT NULL DEFAULT '{}',
  revision integer NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE users (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  name text NOT NULL,
  email text CHECK (email = lower(email)),
  -- Null once they are removed. Their links and their name in transcripts stay.
  role text,
  created_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, email)
);
CREATE UNIQUE INDEX users_one_owner ON users (workspace_id) WHERE role = 'owner';

-- A realm is a platform, or one self-hosted server of it: where a sender id means one account.
CREATE TABLE links (
  workspace_id text NOT NULL,
  realm text NOT NULL,
  sender_id text NOT NULL,
  user_id uuid NOT NULL REFERENCES users (id) ON DELETE CASCADE,
  label text NOT NULL,
  method text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (workspace_id, realm, sender_id),
  UNIQUE (user_id, realm)
);

CREATE TABLE tokens (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL,
  user_id uuid NOT NULL REFERENCES users (id) ON DELETE CASCADE,
  kind text NOT NULL,
  name text NOT NULL,
  hash text NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz
);
CREATE INDEX tokens_of_user ON tokens (user_id);

CREATE TABLE invitations (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  role text NOT NULL,
  name text,
  email text,
  hash text NOT NULL UNIQUE,
  invited_by text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz NOT NULL
);

CREATE TABLE tickets (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  number integer NOT NULL,
  title text NOT NULL,
  description text NOT NULL,
  status text NOT NULL DEFAULT 'open',
  reporter text NOT NULL,
  reporter_name text NOT NULL,
  thread_id uuid,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now(),
  UNIQUE (workspace_id, number)
);

CREATE TABLE audit (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  workspace_id text NOT NULL,
  seq bigint GENERATED ALWAYS AS IDENTITY,
  actor text NOT NULL,
  actor_name text NOT NULL,
  action text NOT NULL,
  subject text NOT NULL,
  details jsonb NOT NULL DEFAULT '{}',
  created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX audit_in_order ON audit (workspace_id, seq);

-- Where a message was written on its platform. Null for one that was written here.
ALTER TABLE messages ADD COLUMN provider text;

-- Set for an event that waits for a replica which knows its connection, as during a rolling change of the folder.
ALTER TABLE set_aside_events ADD COLUMN awaits_connection text;
CREATE INDEX set_aside_awaiting ON set_aside_events (awaits_connection, created_at) WHERE awaits_connection IS NOT NULL;
