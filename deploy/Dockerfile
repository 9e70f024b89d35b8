# Build from the repository's root: docker build -f deploy/Dockerfile -t upheld:local .
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/upheld/bin:$PATH UPHELD_MODEL_CACHE=/opt/models

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/upheld && pip install --no-cache-dir -c constraints.txt .
# These choose the models that are built in. Run the image with the same values.
ARG UPHELD_MULTILINGUAL
ARG UPHELD_MODEL
ARG UPHELD_MODEL_REVISION
ARG UPHELD_MODEL_PRECISION
RUN upheld models pull && chmod -R a+rX /opt/models

FROM base
# curl is for health checks.
RUN apt-get update && apt-get install -y --no-install-recommends curl && rm -r /var/lib/apt/lists \
    && useradd --uid 10001 --no-create-home --home-dir /tmp upheld \
    && install -d -o upheld -m 700 /var/lib/upheld
COPY --from=build /opt /opt
# A number, so that Kubernetes can tell that it is not root.
USER 10001
EXPOSE 8000
CMD ["upheld", "api", "--host", "0.0.0.0", "--port", "8000"]
