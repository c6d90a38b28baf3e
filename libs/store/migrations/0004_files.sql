-- Up Migration

-- References only. The bytes are in the object store.
ALTER TABLE messages ADD COLUMN attachments jsonb;
ALTER TABLE turns ADD COLUMN reply_files jsonb;
