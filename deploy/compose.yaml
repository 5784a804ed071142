# GIVEORTAKE_API_KEY=... STORE_PASSWORD=... MODELS=/path/to/bundles docker compose -f deploy/compose.yaml up --build
services:
  giveortake:
    build: ..
    image: giveortake:0.1.0
    environment:
      GIVEORTAKE_API_KEY: ${GIVEORTAKE_API_KEY:?Choose a key}
      GIVEORTAKE_STORE: postgresql://giveortake@store/giveortake
      PGPASSWORD: ${STORE_PASSWORD:?Choose a password for the store}
    depends_on:
      store: {condition: service_healthy}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      # Mount the folder: a file mounted alone never shows its replacement.
      - ${MODELS:?Name the folder of bundles}:/models:ro
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    cpus: 2
    mem_limit: 2g
    restart: unless-stopped
    stop_grace_period: 130s

  # It publishes no port: only the service can reach it.
  store:
    image: postgres:17
    environment:
      POSTGRES_USER: giveortake
      POSTGRES_PASSWORD: ${STORE_PASSWORD:?Choose a password for the store}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, giveortake]
      interval: 5s
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g
    restart: unless-stopped

volumes:
  store:
