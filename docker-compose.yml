# Needs STOPWISE_TOKEN, POSTGRES_PASSWORD and REDIS_PASSWORD in .env; docs/deployment.md shows how to make them.

x-stopwise: &stopwise
  build: .
  init: true
  environment:
    STOPWISE_DATABASE_URL: postgresql://stopwise:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/stopwise
    STOPWISE_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
    STOPWISE_TOKEN: ${STOPWISE_TOKEN:?Set it in .env}
    STOPWISE_ALLOWED_HOSTS: ${STOPWISE_ALLOWED_HOSTS:-localhost}
    STOPWISE_CORS_ORIGINS: ${STOPWISE_CORS_ORIGINS:-}
    STOPWISE_LOG_REQUESTS: "true"
  volumes:
    - files:/data
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local

x-serving: &serving
  <<: *stopwise
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  migrate:
    <<: *stopwise
    command: [stopwise, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *serving
    command: [stopwise, serve, --host, 0.0.0.0, --port, "8000", --processes, "2"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *serving
    command: [stopwise, worker]
    healthcheck:
      test: [CMD, stopwise, worker, --check]
      interval: 60s
      timeout: 20s
      start_period: 60s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: stopwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, stopwise]
      interval: 2s
      retries: 30
    logging: *logging

  # It holds nothing that cannot be lost, so it saves nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", -e, ping]
      interval: 2s
      retries: 30
    logging: *logging

volumes:
  database:
  files:
