//! The three kinds of message, and the macro that declares them.

use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Sent by a client and answered by the daemon. The type itself is the parameters.
pub trait Request: Serialize + DeserializeOwned + Send + 'static {
    const METHOD: &'static str;
    type Response: Serialize + DeserializeOwned + Send + 'static;
}

/// Sent without expecting an answer. Those sent while a request is served arrive before its response.
pub trait Notification: Serialize + DeserializeOwned {
    const METHOD: &'static str;
}

/// Sent by the daemon and answered by a client.
pub trait Question: Serialize + DeserializeOwned + Sync {
    const METHOD: &'static str;
    type Answer: Serialize + DeserializeOwned;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Request,
    Notification,
    Question,
}

/// What the reference page says of one message.
pub struct Description {
    pub method: &'static str,
    pub direction: Direction,
    pub doc: &'static str,
    pub params: fn(&mut SchemaGenerator) -> Schema,
    pub result: Option<fn(&mut SchemaGenerator) -> Schema>,
}

/// Declares an area's messages: implements their traits and lists them in `MESSAGES`.
///
/// ```text
/// messages! {
///     /// Lists the callers of a symbol.
///     request "cairn/callers": Callers => Places;
///     /// Reports what a run did.
///     notification "cairn/runEvent": RunEvent;
///     /// Asks whether a gate may be passed.
///     question "cairn/confirm": Confirm => bool;
/// }
/// ```
macro_rules! messages {
    ($($(#[doc = $doc:literal])+ $kind:ident $method:literal : $params:ty $(=> $result:ty)?;)*) => {
        $(messages!(@implement $kind $method $params $(=> $result)?);)*

        pub(crate) const MESSAGES: &[$crate::Description] = &[$($crate::Description {
            method: $method,
            direction: messages!(@direction $kind),
            doc: concat!($($doc, "\n"),+),
            params: schemars::SchemaGenerator::subschema_for::<$params>,
            result: messages!(@schema $($result)?),
        }),*];
    };
    (@implement request $method:literal $params:ty => $result:ty) => {
        impl $crate::Request for $params {
            const METHOD: &'static str = $method;
            type Response = $result;
        }
    };
    (@implement notification $method:literal $params:ty) => {
        impl $crate::Notification for $params {
            const METHOD: &'static str = $method;
        }
    };
    (@implement question $method:literal $params:ty => $result:ty) => {
        impl $crate::Question for $params {
            const METHOD: &'static str = $method;
            type Answer = $result;
        }
    };
    (@direction request) => { $crate::Direction::Request };
    (@direction notification) => { $crate::Direction::Notification };
    (@direction question) => { $crate::Direction::Question };
    (@schema) => { None };
    (@schema $result:ty) => { Some(schemars::SchemaGenerator::subschema_for::<$result>) };
}
