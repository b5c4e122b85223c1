# Adds TLS to compose.yaml. The workers know the coordinator by a name in its certificate.
x-client: &client
  DEEPMATE_COORDINATOR: https://${DEEPMATE_HOST:-coordinator}:7878
  DEEPMATE_TLS_CA: /run/secrets/tls_ca

services:
  coordinator:
    environment:
      # For the health check.
      <<: *client
      DEEPMATE_TLS_CERT: /run/secrets/tls_cert
      DEEPMATE_TLS_KEY: /run/secrets/tls_key
    secrets: [tls_cert, tls_key, tls_ca]
    networks:
      default:
        aliases: ["${DEEPMATE_HOST:-coordinator}"]

  worker:
    environment: *client
    secrets: [tls_ca]

secrets:
  tls_cert:
    file: ${DEEPMATE_TLS_CERT:?set it to the absolute path of the certificate chain}
  tls_key:
    file: ${DEEPMATE_TLS_KEY:?set it to the absolute path of the key}
  tls_ca:
    file: ${DEEPMATE_TLS_CA:?set it to the absolute path of the certificate to trust}
