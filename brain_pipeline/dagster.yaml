telemetry:
  enabled: false
nux:
  enabled: false

# What a library prints could quote a user's text, and would be beyond the reach of `forget`.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# One run per user at a time. Runs that bypass the queue wait on the user's lock instead.
concurrency:
  runs:
    max_concurrent_runs: 4
    tag_concurrency_limits:
      - key: dagster/partition
        value:
          applyLimitPerUniqueValue: true
        limit: 1
run_queue:
  dequeue_interval_seconds: 1

# Fails a run that never starts. One that dies later is found by `lost_runs_sensor`.
run_monitoring:
  enabled: true
  start_timeout_seconds: 180

# A run whose process died is tried again. A step that failed would only fail again, so it is left to the sensor.
run_retries:
  enabled: true
  max_retries: 2
  retry_on_asset_or_op_failure: false

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 1
      success: 30
      failure: 30
