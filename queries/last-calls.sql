-- The ten latest tool calls.
SELECT timestamp, JSON_EXTRACT(request, '$.tool_name') AS tool, duration_ms, status
FROM protokoll
WHERE JSON_EXTRACT(request, '$.event') = 'PreToolUse'
ORDER BY id DESC
LIMIT 10;
