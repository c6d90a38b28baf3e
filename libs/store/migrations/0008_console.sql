-- Up Migration

-- The two indexes here that every message pays for, with one entry in each.
CREATE INDEX messages_in_order ON messages (seq);
CREATE INDEX deliveries_of_message ON deliveries (message_id) WHERE finished_at IS NOT NULL;

ALTER TABLE turns ADD COLUMN dropped boolean NOT NULL DEFAULT false, ADD COLUMN retried boolean NOT NULL DEFAULT false;
ALTER TABLE deliveries ADD COLUMN dropped boolean NOT NULL DEFAULT false;
CREATE INDEX turns_failed ON turns (workspace_id, seq) WHERE state = 'failed' AND NOT dropped;
CREATE INDEX deliveries_failed ON deliveries (workspace_id, seq) WHERE state = 'failed' AND NOT dropped;
CREATE INDEX set_aside_in_order ON set_aside_events (workspace_id, created_at);

-- A sweep makes the next three tables from messages and turns, and has come this far.
CREATE TABLE digest_cursor (
  id boolean PRIMARY KEY DEFAULT true CHECK (id),
  seq bigint NOT NULL
);
INSERT INTO digest_cursor (seq) VALUES (0);

-- Text as search reads it: lower-case words, and each Chinese or Japanese character as a word. With ICU, the
-- database's locale does not matter.
DO $$ BEGIN EXECUTE format(
  $f$CREATE FUNCTION searchable(text) RETURNS text LANGUAGE sql IMMUTABLE AS $body$
    SELECT regexp_replace(regexp_replace(lower($1 COLLATE %I), '[^[:alnum:] ]', ' ', 'g'), '[\u3040-\u30ff\u3400-\u9fff]', ' \& ', 'g')
  $body$ $f$, coalesce((SELECT collname FROM pg_collation WHERE collname = 'und-x-icu'), 'default'));
END $$;

-- The words of a message and of its reply. They go when the message goes.
CREATE TABLE search_entries (
  id uuid PRIMARY KEY REFERENCES messages (id) ON DELETE CASCADE,
  seq bigint NOT NULL,
  words tsvector NOT NULL,
  awaits_reply boolean NOT NULL
);
CREATE INDEX search_by_words ON search_entries USING gin (words) WITH (gin_pending_list_limit = 256);
CREATE INDEX search_awaiting ON search_entries (seq) WHERE awaits_reply;

CREATE TABLE recent_threads (
  id uuid PRIMARY KEY REFERENCES threads (id) ON DELETE CASCADE,
  workspace_id text NOT NULL,
  connection text NOT NULL,
  last_seq bigint NOT NULL
);
CREATE INDEX recent_in_workspace ON recent_threads (workspace_id, last_seq);
CREATE INDEX recent_in_connection ON recent_threads (connection, last_seq);

CREATE TABLE activity (
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  minute timestamptz NOT NULL,
  received integer NOT NULL DEFAULT 0,
  answered integer NOT NULL DEFAULT 0,
  failed integer NOT NULL DEFAULT 0,
  -- Of the answers that waited for no person: how many, their sum and the slowest.
  timed integer NOT NULL DEFAULT 0,
  reply_ms float8 NOT NULL DEFAULT 0,
  slowest_ms float8 NOT NULL DEFAULT 0,
  backlog integer NOT NULL DEFAULT 0,
  PRIMARY KEY (workspace_id, minute)
);

-- Who a user is at an OpenID provider.
CREATE TABLE identities (
  workspace_id text NOT NULL,
  issuer text NOT NULL,
  subject text NOT NULL,
  user_id uuid NOT NULL REFERENCES users (id) ON DELETE CASCADE,
  -- Whether their role is their 'own', comes from their 'groups', or has 'lapsed' with those.
  standing text NOT NULL,
  PRIMARY KEY (workspace_id, issuer, subject),
  UNIQUE (user_id, issuer)
);

-- Each signs in once, as the workspace's owner. One who is made by that gets this name.
CREATE TABLE sign_in_links (
  hash text PRIMARY KEY,
  workspace_id text NOT NULL REFERENCES workspaces (id) ON DELETE CASCADE,
  name text NOT NULL,
  expires_at timestamptz NOT NULL
);

CREATE INDEX audit_by_action ON audit (workspace_id, action, seq);
CREATE INDEX audit_by_actor ON audit (workspace_id, actor, seq);
