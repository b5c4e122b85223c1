//! The way to a coordinator: its address, its token and whom to trust.

use std::{error::Error, io, time::Duration};

use hyper_util::rt::TokioIo;
use tokio::{io::DuplexStream, sync::mpsc};

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Uri},
};

use crate::{MOST_MESSAGE_BYTES, pb};

const CONNECT_TIME: Duration = Duration::from_secs(3);
/// Pings find a connection that was cut without a word.
const PING_EVERY: Duration = Duration::from_secs(3);
const PING_TIME: Duration = Duration::from_secs(7);
const PIPE_BYTES: usize = 1 << 16;

pub type JobsClient = pb::jobs_client::JobsClient<InterceptedService<Channel, Bearer>>;
pub type TasksClient = pb::tasks_client::TasksClient<InterceptedService<Channel, Bearer>>;

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("{0:?} is not a coordinator's address, such as http://127.0.0.1:7878")]
    Url(String),
    #[error("the token must be printable ASCII")]
    Token,
    #[error("a certificate to trust needs an https:// address")]
    NeedsHttps,
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}

/// The way to a coordinator: its address, its token and whom to trust.
#[derive(Clone)]
pub struct Link {
    url: String,
    endpoint: Endpoint,
    bearer: Bearer,
    /// Takes the far end of each connection to a coordinator in this process.
    pipes: Option<mpsc::UnboundedSender<DuplexStream>>,
    /// The one connection of a link that cannot dial again.
    only: Option<Channel>,
}

#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

impl Link {
    /// `url` may leave out `http://`. Without `trusted`, a PEM certificate, https trusts the
    /// public authorities.
    pub fn new(url: &str, token: Option<&str>, trusted: Option<&[u8]>) -> Result<Link, LinkError> {
        let full = if url.contains("://") { url.to_owned() } else { format!("http://{url}") };
        let is_usable = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|h| !h.is_empty())
        };
        let uri = full.parse().ok().filter(is_usable).ok_or_else(|| LinkError::Url(url.into()))?;
        let is_tls = uri.scheme_str() == Some("https");
        let mut endpoint = Endpoint::from(uri)
            .connect_timeout(CONNECT_TIME)
            .http2_keep_alive_interval(PING_EVERY)
            .keep_alive_timeout(PING_TIME)
            .tcp_nodelay(true);
        if is_tls {
            let tls = match trusted {
                Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
                None => ClientTlsConfig::new().with_webpki_roots(),
            };
            endpoint = endpoint.tls_config(tls).map_err(|e| LinkError::Tls(root_cause(&e)))?;
        } else if trusted.is_some() {
            return Err(LinkError::NeedsHttps);
        }
        let bearer = token.map(|token| format!("Bearer {token}").parse()).transpose();
        Ok(Link {
            url: full,
            endpoint,
            bearer: Bearer(bearer.map_err(|_| LinkError::Token)?),
            pipes: None,
            only: None,
        })
    }

    /// To a coordinator in this process, which is to serve the connections that come out.
    pub fn in_process(
        token: Option<&str>,
    ) -> Result<(Link, mpsc::UnboundedReceiver<DuplexStream>), LinkError> {
        let (pipes, far_ends) = mpsc::unbounded_channel();
        Ok((Link { pipes: Some(pipes), ..Link::new("localhost", token, None)? }, far_ends))
    }

    /// Over a single connection, whose far end is to be joined to a coordinator's [`Link::pipe`].
    /// It must be made in the runtime that uses it.
    pub fn over_one_pipe() -> Result<(Link, DuplexStream), LinkError> {
        let (near, far) = tokio::io::duplex(PIPE_BYTES);
        let (link, mut near) = (Link::new("localhost", None, None)?, Some(TokioIo::new(near)));
        let dial = move |_| std::future::ready(near.take().ok_or(io::Error::other("it is closed")));
        let only = Some(link.endpoint.connect_with_connector_lazy(tower::service_fn(dial)));
        Ok((Link { url: "the coordinator".into(), only, ..link }, far))
    }

    /// A new connection to a coordinator in this process.
    pub fn pipe(&self) -> io::Result<DuplexStream> {
        let (near, far) = tokio::io::duplex(PIPE_BYTES);
        let sent = self.pipes.as_ref().and_then(|pipes| pipes.send(far).ok());
        sent.map(|()| near).ok_or_else(|| io::Error::other("it has shut down"))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub async fn jobs(&self) -> Result<JobsClient, Status> {
        let client = pb::jobs_client::JobsClient::new(self.connect().await?);
        Ok(client.max_decoding_message_size(MOST_MESSAGE_BYTES))
    }

    pub async fn tasks(&self) -> Result<TasksClient, Status> {
        let client = pb::tasks_client::TasksClient::new(self.connect().await?);
        Ok(client.max_decoding_message_size(MOST_MESSAGE_BYTES))
    }

    async fn connect(&self) -> Result<InterceptedService<Channel, Bearer>, Status> {
        let channel = match (&self.only, &self.pipes) {
            (Some(channel), _) => Ok(channel.clone()),
            (None, None) => self.endpoint.connect().await,
            (None, Some(_)) => {
                let link = self.clone();
                let dial = move |_| std::future::ready(link.pipe().map(TokioIo::new));
                self.endpoint.connect_with_connector(tower::service_fn(dial)).await
            }
        };
        let channel = channel.map_err(|error| Status::unavailable(root_cause(&error)))?;
        Ok(InterceptedService::new(channel, self.bearer.clone()))
    }
}

/// A status in words for a person.
pub fn describe(status: &Status) -> String {
    match status.source() {
        Some(source) => root_cause(source),
        None if status.message().is_empty() => status.code().description().into(),
        None => status.message().into(),
    }
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
