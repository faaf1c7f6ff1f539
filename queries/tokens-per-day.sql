-- Estimated tokens and requests for each UTC day.
SELECT DATE(timestamp) AS tag, SUM(tokens_total) AS tokens, COUNT(*) AS requests
FROM protokoll
GROUP BY DATE(timestamp)
ORDER BY tag DESC;
