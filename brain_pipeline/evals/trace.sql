-- For each gold turn in `gold`, the first stage that lost it. Only the wiki arm goes through facts and pages, and a turn
-- that they missed is lost only if search did not find it either.
WITH followed AS (
    SELECT gold.*, turn.text AS turn_text,
        (gold.session_id, gold.turn_id) IN (SELECT (session_id, turn_id) FROM facts) AS extracted,
        (gold.session_id, gold.turn_id) IN (SELECT (session_id, turn_id) FROM citations WHERE turn_id NOT NULL) AS on_page
    FROM gold LEFT JOIN turns AS turn USING (session_id, turn_id))
SELECT arm, question_id, budget, session_id, turn_id, left(turn_text, 600) AS turn_text, extracted, on_page, shown,
    CASE
        WHEN shown THEN CASE WHEN NOT correct THEN 'misread' END
        WHEN turn_text IS NULL THEN 'not stored'
        WHEN arm = 'wiki' AND NOT on_page THEN CASE WHEN extracted THEN 'not on a page' ELSE 'not extracted' END
        ELSE 'not retrieved'
    END AS lost_at
FROM followed ORDER BY ALL
