-- Each view that is joined lists every user's folder, which is most of the cost of a query about one user. That is why
-- `citations` repeats the claim, and `turns` the session's title.
SELECT
    citation.user_id, citation.page, citation.line, citation.claim_id, citation.claim, citation.superseded,
    citation.uri, citation.quote, fact.fact_id, fact.text AS fact,
    citation.turn_id, citation.role, turn.said_at, turn.text AS turn_text,
    citation.session_id, turn.session_title,
    citation.run_id, run.writer, run.dagster_run_id, run."commit"
FROM citations AS citation
-- Whoever wrote the claim may have cut its quote longer or shorter than the fact's.
LEFT JOIN facts AS fact
    ON fact.user_id = citation.user_id AND fact.session_id = citation.session_id AND fact.turn_id = citation.turn_id
    AND (contains(fact.quote, citation.quote) OR contains(citation.quote, fact.quote))
LEFT JOIN turns AS turn
    ON turn.user_id = citation.user_id AND turn.session_id = citation.session_id AND turn.turn_id = citation.turn_id
LEFT JOIN runs AS run ON run.user_id = citation.user_id AND run.run_id = citation.run_id
-- Of several facts that fit, the closest.
QUALIFY row_number() OVER (
    PARTITION BY citation.user_id, citation.page, citation.line, citation.number
    ORDER BY abs(length(fact.quote) - length(citation.quote)), fact.text <> citation.claim, fact.fact_id
) = 1
