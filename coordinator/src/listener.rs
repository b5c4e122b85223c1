//! Taking connections, with or without TLS. tonic's own loop offers only HTTP/2 under TLS, and
//! spins when the process is out of file descriptors.

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::mpsc,
    time::{sleep, timeout},
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        ServerConfig,
        crypto::ring,
        pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    },
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{
    service::Routes,
    transport::{self, server::Connected},
};

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const PING_EVERY: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);
const LOG_PAUSE: Duration = Duration::from_secs(10);

/// Takes a certificate chain and its key, in PEM.
pub(crate) fn tls(certificates: &[u8], key: &[u8]) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_slice_iter(certificates).collect::<Result<_, _>>();
    let chain = chain.context("the certificate is not PEM")?;
    let key =
        PrivateKeyDer::from_pem_slice(key).context("the key is not an unencrypted PEM key")?;
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but tonic uses it too")]
    let provider = Arc::new(ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    config.alpn_protocols = ["h2", "http/1.1", "http/1.0"].map(Vec::from).into();
    Ok(Arc::new(config).into())
}

pub(crate) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    last_warning: Option<Instant>,
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<TlsAcceptor>) -> io::Result<Listener> {
        Ok(Listener { socket: TcpListener::bind(address).await?, tls, last_warning: None })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    pub async fn serve(mut self, routes: Routes) -> Result<(), transport::Error> {
        match self.tls.take() {
            Some(tls) => self.serve_after(|stream| tls.accept(stream), routes).await,
            None => self.serve_after(|stream| std::future::ready(Ok(stream)), routes).await,
        }
    }

    /// Each handshake is a task of its own, so that a silent client holds no other up.
    async fn serve_after<Handshake, Stream>(
        mut self,
        handshake: impl Fn(TcpStream) -> Handshake,
        routes: Routes,
    ) -> Result<(), transport::Error>
    where
        Handshake: Future<Output = io::Result<Stream>> + Send + 'static,
        Stream: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
    {
        let (ready, streams) = mpsc::unbounded_channel::<io::Result<Stream>>();
        let accept_all = async move {
            loop {
                let (handshake, ready) = (handshake(self.accept().await), ready.clone());
                tokio::spawn(async move {
                    match timeout(HANDSHAKE_TIME, handshake).await.map_err(Into::into).flatten() {
                        Ok(stream) => drop(ready.send(Ok(stream))),
                        Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
                    }
                });
            }
        };
        let mut server = transport::Server::builder()
            .accept_http1(true)
            .http2_keepalive_interval(Some(PING_EVERY));
        let streams = UnboundedReceiverStream::new(streams);
        tokio::select! {
            served = server.add_routes(routes).serve_with_incoming(streams) => served,
            never = accept_all => never,
        }
    }

    async fn accept(&mut self) -> TcpStream {
        use io::ErrorKind::{ConnectionAborted, ConnectionReset};
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => {
                    // It fails only for a connection that has already ended.
                    let _ = stream.set_nodelay(true);
                    return stream;
                }
                Err(error) if matches!(error.kind(), ConnectionAborted | ConnectionReset) => {}
                Err(error) => {
                    if self.last_warning.is_none_or(|last| last.elapsed() > LOG_PAUSE) {
                        self.last_warning = Some(Instant::now());
                        tracing::warn!(
                            "new connections must wait: {error}; each takes a file descriptor, \
                             of which `ulimit -Hn` or LimitNOFILE sets the most"
                        );
                    }
                    sleep(RETRY_PAUSE).await;
                }
            }
        }
    }
}
