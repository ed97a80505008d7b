//! JSON-RPC in LSP's frames. Payloads stay unparsed until their reader knows their type.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Error, Result};

/// The largest message that is accepted.
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;
const MAX_HEADER_BYTES: usize = 1024;

/// JSON text that has not been parsed.
pub type Json = Box<RawValue>;

pub fn to_json(value: &impl Serialize) -> Json {
    serde_json::value::to_raw_value(value).expect("messages hold only what JSON can express")
}

/// A request, a notification or a response.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Message {
    #[serde(skip_deserializing)]
    jsonrpc: Version,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<RpcError>,
}

#[derive(Clone, Debug, Default, Serialize)]
enum Version {
    #[default]
    #[serde(rename = "2.0")]
    Two,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct RpcError {
    code: i64,
    message: String,
    #[serde(default)]
    data: Value,
}

impl Message {
    pub fn request(id: Value, method: &str, params: Json) -> Self {
        Self { id: Some(id), ..Self::notification(method, params) }
    }

    pub fn notification(method: &str, params: Json) -> Self {
        let params = Some(params).filter(|params| params.get() != "null");
        Self { method: Some(method.to_owned()), params, ..Self::default() }
    }

    pub fn response(id: Value, outcome: Result<Json>) -> Self {
        let (result, error) = match outcome {
            Ok(result) => (Some(result), None),
            Err(error) => {
                let code = error.kind.rpc_code();
                (None, Some(RpcError { code, message: error.full_text(), data: serde_json::json!(error) }))
            }
        };
        Self { id: Some(id), result, error, ..Self::default() }
    }

    pub fn parse(body: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(body)
    }

    /// The parameters' JSON text. Leaving them out is the same as giving no fields.
    pub fn params(&self) -> &str {
        self.params.as_deref().map_or("{}", RawValue::get)
    }

    /// The result or the error of a response.
    pub fn into_outcome(self) -> Result<Json> {
        match self.error {
            Some(error) => Err(serde_json::from_value(error.data).unwrap_or_else(|_| Error::failed(error.message))),
            None => Ok(self.result.unwrap_or_else(|| RawValue::NULL.to_owned())),
        }
    }

    pub fn to_frame(&self) -> Vec<u8> {
        frame(to_json(self).get().as_bytes())
    }
}

/// Puts the header before a message's text.
pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Cuts a stream of bytes into message bodies.
#[derive(Default)]
pub struct Frames {
    buffer: Vec<u8>,
    consumed: usize,
}

impl Frames {
    /// Where to append the bytes that arrive next.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        if self.buffer.is_empty() {
            self.buffer.shrink_to(64 << 10);
        }
        self.buffer.reserve(8 << 10);
        &mut self.buffer
    }

    /// The next body, if all of it has arrived.
    pub fn take(&mut self) -> io::Result<Option<Vec<u8>>> {
        let invalid = |what| io::Error::new(io::ErrorKind::InvalidData, what);
        let rest = &self.buffer[self.consumed..];
        let Some(header_end) = rest.windows(4).take(MAX_HEADER_BYTES).position(|bytes| bytes == b"\r\n\r\n") else {
            return if rest.len() > MAX_HEADER_BYTES + 4 { Err(invalid("a message has no header")) } else { Ok(None) };
        };
        let length = String::from_utf8_lossy(&rest[..header_end])
            .lines()
            .filter_map(|line| line.split_once(':'))
            .find(|(name, _)| name.eq_ignore_ascii_case("content-length"))
            .and_then(|(_, value)| value.trim().parse::<usize>().ok())
            .ok_or_else(|| invalid("a message has no Content-Length"))?;
        if length > MAX_MESSAGE_BYTES {
            return Err(invalid("a message is larger than 1 GiB"));
        }
        let body = header_end + 4..header_end + 4 + length;
        let taken = rest.get(body.clone()).map(<[u8]>::to_vec);
        if taken.is_some() {
            self.consumed += body.end;
        }
        Ok(taken)
    }

    /// Blocks until a whole body has been read. `None` means that the stream has ended.
    pub fn read(&mut self, source: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
        let mut chunk = [0; 16 << 10];
        loop {
            if let Some(body) = self.take()? {
                return Ok(Some(body));
            }
            match source.read(&mut chunk) {
                Ok(0) => return Ok(None),
                Ok(count) => self.buffer().extend_from_slice(&chunk[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}
