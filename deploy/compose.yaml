x-common: &common
  image: ${DEEPMATE_IMAGE:-deepmate}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  coordinator:
    <<: *common
    command: [coordinator]
    environment:
      DEEPMATE_TOKEN: ${DEEPMATE_TOKEN:?set it to a secret of your own}
      # A variable with no value is passed on if it is set.
      DEEPMATE_LEASE:
      DEEPMATE_LOG:
      DEEPMATE_SHARE_RATE:
      DEEPMATE_STATE_LIMIT:
      # Without compose.tls.yaml the files are missing, and it stops rather than serve plain text.
      DEEPMATE_TLS_CERT:
      DEEPMATE_TLS_KEY:
    ports: ["${DEEPMATE_PUBLISH:-127.0.0.1:7878}:7878"]
    volumes: ["state:/state"]
    healthcheck:
      test: [CMD, /deepmate, jobs, list]
      interval: 10s

  worker:
    <<: *common
    # A restart would bring a worker that was turned away back under a new id.
    command: [worker, --stay-away]
    environment:
      DEEPMATE_COORDINATOR: http://coordinator:7878
      DEEPMATE_TOKEN: ${DEEPMATE_TOKEN}
      DEEPMATE_THREADS: ${DEEPMATE_THREADS:-1}
      DEEPMATE_HASH:
      DEEPMATE_LOG:
    depends_on: [coordinator]
    stop_grace_period: 30s

volumes:
  state:
