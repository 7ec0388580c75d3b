# Rows are in PostgreSQL, and blobs in S3. The volume `data` has only caches. See docs/guides/deployment.md.
#   LABELCOVER_API_KEYS=team:KEY STORE_PASSWORD=PASSWORD docker compose up --scale worker=2
x-labelcover: &labelcover
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  volumes: [data:/data]
  environment:
    LABELCOVER_DATA_DIR: /data
    LABELCOVER_API_KEYS: ${LABELCOVER_API_KEYS:?Set it to team:key}
    LABELCOVER_DATABASE_URL: postgresql://labelcover:${STORE_PASSWORD:?Set it to letters and digits}@postgres/labelcover
    LABELCOVER_BLOB_URL: s3://labelcover
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: labelcover
    AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD}
    # Each of these is passed on from your shell or from .env, if it is set there.
    LABELCOVER_ALLOW_OPEN:
    LABELCOVER_ENCODERS:
    LABELCOVER_LLMS:
    LABELCOVER_PUBLIC_URL:
    LABELCOVER_TRUSTED_PROXIES:
    LABELCOVER_WEB_WORKERS:
    LABELCOVER_COMPUTE_PROCESSES:
    LABELCOVER_JOB_SLOTS:
    LABELCOVER_REQUEST_SECONDS:
    LABELCOVER_UPLOAD_SECONDS:
    LABELCOVER_JOB_SECONDS:
    LABELCOVER_STALL_SECONDS:
    LABELCOVER_IDLE_SECONDS:
    LABELCOVER_MAX_WAITING_REQUESTS:
    LABELCOVER_MAX_QUEUED_JOBS:
    LABELCOVER_CACHE_BYTES:
    LABELCOVER_MAX_UPLOAD_BYTES:
    LABELCOVER_MAX_UNPACKED_BYTES:
    LABELCOVER_MAX_JSON_BYTES:
    LABELCOVER_MAX_NODES:
    LABELCOVER_MAX_EDGES:
    LABELCOVER_MAX_ID_LENGTH:
    LABELCOVER_MAX_NESTING:
    LABELCOVER_MAX_FEATURE_WIDTH:
    LABELCOVER_MAX_BATCH_FILES:
    HF_TOKEN:
    HF_HUB_OFFLINE:
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_started }

services:
  api:
    <<: *labelcover
    command: [labelcover, serve, --host, 0.0.0.0, --no-worker]
    ports: ["8000:8000"]

  worker:
    <<: *labelcover
    command: [labelcover, worker, --queue, cpu]
    healthcheck: { disable: true }

  gpu-worker:
    <<: *labelcover
    profiles: [gpu]
    build: { context: ., target: gpu }
    command: [labelcover, worker, --queue, gpu]
    healthcheck: { disable: true }
    gpus: all

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: labelcover
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, labelcover]
      interval: 5s
    volumes: [postgres:/var/lib/postgresql/data]

  # SeaweedFS creates the bucket on the first write.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: [server, -dir=/data, -s3, -master.telemetry=false]
    environment:
      AWS_ACCESS_KEY_ID: labelcover
      AWS_SECRET_ACCESS_KEY: ${STORE_PASSWORD}
    volumes: [s3:/data]

volumes:
  data:
  postgres:
  s3:
