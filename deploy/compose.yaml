# Untried: it starts the same commands as `make integration`, but has never been run in containers.
#   POSTGRES_PASSWORD=letters-and-digits docker compose --file deploy/compose.yaml up --build
name: brain

x-brain: &brain
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    BRAIN_POSTGRES_URL: postgresql://brain:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}@postgres/brain
    BRAIN_BROKER_URL: redis://redis:6379/0
  volumes:
    - home:/brain
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  ui:
    <<: *brain
    command: [ui, --host, 0.0.0.0]
    # Dagster's UI has no login, so it is published on loopback only.
    ports:
      - "127.0.0.1:3000:3000"

  worker:
    <<: *brain
    command: [worker, --concurrency, "2"]
    stop_grace_period: 5m
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: brain
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=brain]
      interval: 2s
      retries: 30
    volumes:
      - postgres:/var/lib/postgresql/data

  redis:
    image: redis:7
    restart: unless-stopped

volumes:
  home:
  postgres:
