-- Up Migration

-- The traceparent of the step that wrote the row. Null while tracing is off.
ALTER TABLE messages ADD COLUMN trace text;
ALTER TABLE deliveries ADD COLUMN trace text;
