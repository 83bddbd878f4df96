# Untried: this image has never been built.
FROM python:3.11-slim-bookworm

RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml requirements.lock README.md /src/
COPY brain_pipeline /src/brain_pipeline
RUN pip install --no-cache-dir --constraint /src/requirements.lock "/src[workers]"

RUN useradd --uid 1000 --create-home brain && install -d -o brain -g brain -m 700 /brain
USER brain
# The embedding model is downloaded once, to the shared volume.
ENV BRAIN_HOME=/brain HF_HOME=/brain/models
ENTRYPOINT ["brain"]
