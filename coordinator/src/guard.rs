//! Who may come in: one check in front of gRPC and plain HTTP alike.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderName, StatusCode, Version, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use subtle::ConstantTimeEq;
use tonic::Status;

/// A client chooses its content type, so only the path tells what a request will reach.
const GRPC_PATHS: [&str; 2] = ["/deepmate.v1.", "/grpc."];
const NO_TOKEN: &str = "the token is missing or wrong: set DEEPMATE_TOKEN or give --token-file";

#[derive(Clone)]
pub(crate) struct Guard {
    pub token: Option<Arc<str>>,
    pub is_loopback: bool,
}

pub(crate) async fn admit(State(guard): State<Guard>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    if path == "/healthz" || path.starts_with("/grpc.health.v1.Health/") {
        return next.run(request).await;
    }
    let is_grpc = request.version() == Version::HTTP_2
        && GRPC_PATHS.iter().any(|start| path.starts_with(start));
    if guard.token.as_ref().is_some_and(|token| !has_token(&request, token)) {
        if is_grpc {
            return Status::unauthenticated(NO_TOKEN).into_http();
        }
        let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"deepmate\"")];
        let advice = "Give the token as the password, with any user name.\n";
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    }
    if !is_grpc && guard.is_from_another_site(&request) {
        return (StatusCode::FORBIDDEN, "Requests from other sites are refused.\n").into_response();
    }
    next.run(request).await
}

impl Guard {
    /// A browser lends its password, and its place on the loopback, to any page that it shows.
    fn is_from_another_site(&self, request: &Request) -> bool {
        let host = request.uri().authority().map(Authority::as_str).or(text(request, header::HOST));
        let origin =
            text(request, header::ORIGIN).map(|url| url.split_once("://").map(|(_, rest)| rest));
        let is_rebound =
            self.is_loopback && self.token.is_none() && !host.is_none_or(names_loopback);
        is_rebound || origin.is_some_and(|origin| origin != host)
    }
}

fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// As a bearer token, or as the password that a browser asks for.
fn has_token(request: &Request, token: &str) -> bool {
    let credentials = text(request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let offered = match credentials {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") => Some(given.into()),
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("basic") => {
            let pair = BASE64_STANDARD.decode(given).unwrap_or_default();
            pair.splitn(2, |&byte| byte == b':').nth(1).map(<[u8]>::to_vec)
        }
        _ => None,
    };
    offered.is_some_and(|offered: Vec<u8>| offered.ct_eq(token.as_bytes()).into())
}

fn text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}
