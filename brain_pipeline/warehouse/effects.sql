CREATE VIEW eval_values AS
WITH measured AS (
    UNPIVOT (
        SELECT user_id, eval_set, arm, question_id, NULL::BIGINT AS budget, recall_at_10, touched_evidence, cost, seconds,
            correct::DOUBLE AS correctness, "current"::DOUBLE AS currency, tokens::DOUBLE AS tokens,
            CASE WHEN gold IS NULL THEN abstained::DOUBLE END AS abstention
        FROM eval_results
        UNION ALL BY NAME
        SELECT user_id, eval_set, arm, question_id, budget, evidence_recall, answer_in_context,
            tokens::DOUBLE AS context_tokens
        FROM eval_contexts)
    ON recall_at_10, evidence_recall, answer_in_context, context_tokens,
        correctness, currency, abstention, touched_evidence, tokens, cost, seconds
    INTO NAME metric VALUE "value"
), questions AS (
    SELECT user_id, eval_set, arm, question_id,
        unnest(list_distinct(['all', CASE WHEN across_sessions THEN 'across sessions' END, category])) AS category,
        -- One user's questions are not independent, but where there is only one user they are all there is.
        CASE WHEN count(DISTINCT user_id) OVER (PARTITION BY eval_set) > 1 THEN user_id ELSE question_id END AS cluster
    FROM eval_results)
FROM questions JOIN measured USING (user_id, eval_set, arm, question_id);
COMMENT ON VIEW eval_values IS 'One row per arm, question, metric and budget, under each category that it counts in.';

CREATE VIEW eval_scores AS
SELECT eval_set, category, metric, budget, arm, sum(size)::BIGINT AS questions,
    sum(total) / sum(size) AS mean, clustered_margin(total, size) AS margin
FROM (
    SELECT eval_set, category, metric, budget, arm, cluster, sum("value") AS total, count(*)::DOUBLE AS size
    FROM eval_values GROUP BY ALL)
GROUP BY eval_set, category, metric, budget, arm;
COMMENT ON VIEW eval_scores IS 'The mean of each metric and arm, with the margin of its 95% interval.';

CREATE VIEW eval_lifts AS
SELECT eval_set, category, metric, budget, against, sum(size)::BIGINT AS questions,
    sum(total) / sum(size) AS lift, clustered_margin(total, size) AS margin
FROM (
    SELECT eval_set, category, metric, budget, arm AS against, cluster, sum(gain) AS total, count(*)::DOUBLE AS size
    FROM (
        SELECT *, max("value") FILTER (arm = 'wiki') OVER pair - "value" AS gain FROM eval_values
        WINDOW pair AS (PARTITION BY eval_set, user_id, question_id, category, metric, budget))
    WHERE arm <> 'wiki' AND gain NOT NULL
    GROUP BY ALL)
GROUP BY eval_set, category, metric, budget, against;
COMMENT ON VIEW eval_lifts IS 'The wiki arm minus each other arm, paired by question.';

-- Sessions are assigned one by one, so they are the units, and Welch's interval holds.
CREATE VIEW experiment_effects AS
WITH arms AS (
    SELECT experiment, arm, count(*) AS sessions, count(feedback) AS rated, avg(feedback) AS mean,
        var_samp(feedback) / count(feedback) AS error
    FROM exposures GROUP BY ALL)
SELECT experiment, coalesce(a.sessions, 0) AS sessions_on, coalesce(b.sessions, 0) AS sessions_off,
    coalesce(a.rated, 0) AS rated_on, coalesce(b.rated, 0) AS rated_off, a.mean - b.mean AS effect,
    sqrt(a.error + b.error) * t_95(
        (a.error + b.error) ** 2 / nullif(a.error ** 2 / (a.rated - 1) + b.error ** 2 / (b.rated - 1), 0)) AS margin
FROM (FROM arms WHERE arm = 'on') AS a FULL JOIN (FROM arms WHERE arm = 'off') AS b USING (experiment);
COMMENT ON VIEW experiment_effects IS 'Mean feedback in the arm on minus that in the arm off.';
