-- Up Migration

-- An owner is a member, a user of the page, or one browser. `key` is the id that they know the conversation by.
CREATE TABLE web_conversations (
  thread_id uuid PRIMARY KEY,
  connection text NOT NULL,
  owner text NOT NULL,
  key text NOT NULL,
  title text,
  created_at timestamptz NOT NULL DEFAULT now(),
  updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX web_conversations_of_owner ON web_conversations (connection, owner, updated_at);

CREATE TABLE web_preferences (
  connection text NOT NULL,
  owner text NOT NULL,
  key text NOT NULL,
  value jsonb NOT NULL,
  PRIMARY KEY (connection, owner, key)
);

-- The hash covers the password too, so that a new password ends the sessions of the old one.
CREATE TABLE web_sessions (
  hash text PRIMARY KEY,
  expires_at timestamptz NOT NULL
);
CREATE INDEX web_sessions_by_expiry ON web_sessions (expires_at);

ALTER TABLE turns
  ADD COLUMN reasoning text,
  -- Why later turns are not shown it: it was 'replaced' by an edit or a retry, or 'compacted' into a summary.
  ADD COLUMN retired text;
