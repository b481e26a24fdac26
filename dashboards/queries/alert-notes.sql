SELECT written_at, author, action, note
FROM alert_notes
WHERE alert_id = @alert::bigint
ORDER BY note_id
