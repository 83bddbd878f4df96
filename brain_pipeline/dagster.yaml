telemetry:
  enabled: false

# One run per user at a time. Runs that bypass the queue wait on the user's lock instead.
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dagster/partition
        value:
          applyLimitPerUniqueValue: true
        limit: 1
