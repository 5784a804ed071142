# GIVEORTAKE_API_KEY=... MODELS=/path/to/bundles docker compose -f deploy/compose.yaml up --build
services:
  giveortake:
    build: ..
    image: giveortake:0.1.0
    environment:
      GIVEORTAKE_API_KEY: ${GIVEORTAKE_API_KEY:?Choose a key}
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
