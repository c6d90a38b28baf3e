/** What a connection may spend in a day. Each is absent for no limit. */
export interface Budget {
  tokensPerSenderPerDay?: number;
  tokensPerDay?: number;
  sendsPerDay?: number;
}

/** A budget that a message falls under is used up. */
export interface Overdraft {
  /** Its thread has just heard so. */
  isTold: boolean;
  /** So much has been sent that not even a notice may be. */
  isMute: boolean;
}

// Never by a message's own time, which its sender may be able to choose.
export const TODAY = `(now() AT TIME ZONE 'utc')::date`;

// A label that a caller chose may be longer than an index can hold.
export const countedId = (id: string): string => `left(${id}, 300)`;

/** Adds up the turns of `source` that have ended. One order for all keeps two batches from a deadlock. */
export const countTokens = (source: string): string => `
  INSERT INTO daily_tokens AS d (workspace_id, connection, day, is_total, sender_id, sender_name, user_id, turns, input_tokens, output_tokens)
  SELECT s.workspace_id, m.connection, ${TODAY}, total, CASE WHEN total THEN '' ELSE ${countedId('s.sender_id')} END,
         max(coalesce(m.sender #>> '{user,name}', m.sender ->> 'name')) FILTER (WHERE NOT total),
         (max(m.sender #>> '{user,id}') FILTER (WHERE NOT total))::uuid, count(*), sum(s.input_tokens), sum(s.output_tokens)
  FROM ${source} s, LATERAL (SELECT connection, sender FROM messages WHERE id = s.id LIMIT 1) m, (VALUES (false), (true)) k (total)
  WHERE s.state NOT IN ('running', 'waiting')
  GROUP BY 1, 2, 4, 5 ORDER BY 2, 4, 5
  ON CONFLICT (connection, day, is_total, sender_id) DO UPDATE
    SET turns = d.turns + excluded.turns, input_tokens = d.input_tokens + excluded.input_tokens,
        output_tokens = d.output_tokens + excluded.output_tokens, user_id = excluded.user_id, sender_name = excluded.sender_name`;

/** Adds up the parts of those deliveries of `source` that have ended. */
export const countSends = (source: string): string => `
  INSERT INTO daily_sends AS d (workspace_id, connection, day, sends)
  SELECT workspace_id, connection, ${TODAY}, sum(jsonb_array_length(sent_ids)) FROM ${source} WHERE finished_at IS NOT NULL
  GROUP BY 1, 2 ORDER BY 2
  ON CONFLICT (connection, day) DO UPDATE SET sends = d.sends + excluded.sends`;

const tokens = (isTotal: boolean, sender: string) => `(
  SELECT input_tokens + output_tokens FROM daily_tokens
  WHERE connection = b.connection AND day = ${TODAY} AND is_total = ${isTotal} AND sender_id = ${sender})`;

/** An `Overdraft` by id, for those of a JSON list of messages that have one. Notices get a tenth more than the sends. */
export const overdraftsOf = (messages: string): string => `(
  SELECT json_object_agg(b.id, json_build_object(
    'isMute', coalesce(sends >= ceil(b."sendsPerDay" * 1.1), false),
    'isTold', coalesce((SELECT outcome = 'over_budget' AND (stored_at AT TIME ZONE 'utc')::date = ${TODAY}
                        FROM messages WHERE thread_id = b.thread ORDER BY seq DESC LIMIT 1), false)))
  FROM json_to_recordset(${messages}) AS b (id uuid, thread uuid, connection text, sender text,
         "tokensPerSenderPerDay" float8, "tokensPerDay" float8, "sendsPerDay" numeric)
    LEFT JOIN LATERAL (SELECT sends FROM daily_sends WHERE connection = b.connection AND day = ${TODAY} LIMIT 1) s ON true
  WHERE sends >= b."sendsPerDay" OR ${tokens(true, `''`)} >= b."tokensPerDay"
     OR ${tokens(false, countedId('b.sender'))} >= b."tokensPerSenderPerDay")`;
