-- Up Migration

-- What a channel keeps for itself: cursors, sessions, opt-outs.
CREATE TABLE channel_notes (
  workspace_id text NOT NULL,
  connection text NOT NULL,
  key text COLLATE "C" NOT NULL,
  value jsonb NOT NULL,
  updated_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz,
  PRIMARY KEY (workspace_id, connection, key)
) WITH (fillfactor = 70);
CREATE INDEX channel_notes_by_expiry ON channel_notes (expires_at) WHERE expires_at IS NOT NULL;

-- A reply that is shown while it grows. Each call to the platform is made under a claim on this row.
CREATE TABLE drafts (
  id uuid PRIMARY KEY,
  workspace_id text NOT NULL,
  shown jsonb NOT NULL DEFAULT '{}',
  version bigint NOT NULL DEFAULT 0,
  attempt integer NOT NULL DEFAULT 0,
  claimed_until timestamptz,
  closed_at timestamptz
) WITH (fillfactor = 70);
CREATE INDEX drafts_closed ON drafts (closed_at) WHERE closed_at IS NOT NULL;

-- Why a turn is to stop, and how much of it earlier deliveries hold.
ALTER TABLE turns ADD COLUMN stop_notice text, ADD COLUMN delivered jsonb;

-- The platform took the message, and later said that it failed.
ALTER TABLE deliveries ADD COLUMN bounced boolean NOT NULL DEFAULT false;

ALTER TABLE connection_states
  ADD COLUMN tasks jsonb NOT NULL DEFAULT '[]',
  ADD COLUMN refused jsonb NOT NULL DEFAULT '{}',
  ADD COLUMN connected_at timestamptz,
  ADD COLUMN last_event_at timestamptz;
