//! Feeds one editor's standard messages to tower-lsp.
//!
//! tower-lsp keeps the protocol's states, parses parameters and cancels requests. Its own transport is left out: it
//! runs notifications out of order, and waits without limit for a client that has stopped reading.

use cairn_protocol::wire::frame;
use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::{Value, json};
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{self, Request, RequestBuilder, Response};
use tower_service::Service;

use super::server::Server;
use crate::Context;

pub(crate) struct Session(LspService<Server>);

impl Session {
    pub fn new(context: Context) -> Self {
        Self(LspService::new(|_| Server::new(context)).0)
    }

    /// The frame that answers the request.
    pub fn request(&mut self, id: Value, method: &str, params: &str) -> BoxFuture<'static, Vec<u8>> {
        let id: jsonrpc::Id = serde_json::from_value(id).unwrap_or_default();
        let response = self.0.call(message(method, params).id(id.clone()).finish());
        let unknown = || Response::from_error(id, jsonrpc::Error::method_not_found());
        response
            .map(|response| frame(json!(response.ok().flatten().unwrap_or_else(unknown)).to_string().as_bytes()))
            .boxed()
    }

    pub fn notification(&mut self, method: &str, params: &str) -> impl Future<Output = ()> + use<> {
        self.0.call(message(method, params).finish()).map(drop)
    }
}

fn message(method: &str, params: &str) -> RequestBuilder {
    let request = Request::build(method.to_owned());
    match serde_json::from_str::<Value>(params) {
        Ok(params) if !matches!(method, "shutdown" | "exit") => request.params(params),
        _ => request,
    }
}
