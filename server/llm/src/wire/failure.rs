//! Reads a provider's failure: what it said, and whether to try again, shorten the request or give up.

use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;

use crate::{Error, ModelConfig};

/// No status code tells an overlong request from any other bad one, so these are the providers' own words for it.
const TOO_LONG: [&str; 9] = [
    "context_length",
    "context length",
    "context size",
    "context window",
    "too long",
    "too many tokens",
    "request too large",
    "request_too_large",
    "exceeds the maximum number of tokens",
];
const LONGEST_MESSAGE: usize = 400;

/// An error that arrives in the middle of a reply.
pub(super) fn interruption(body: &str, config: &ModelConfig) -> Error {
    let reason = format!("the provider broke off its reply: {}", message(body, config));
    if is_too_long(body) { Error::TooLong(reason) } else { Error::unavailable(reason) }
}

pub(super) fn incomplete(config: &ModelConfig) -> Error {
    Error::unavailable(format!("{} sent no whole reply in the {} format", config.address(), config.format))
}

pub(super) fn unreachable(error: &(dyn std::error::Error + 'static), config: &ModelConfig) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    Error::unavailable(format!(
        "no reply from the model at {}: {}",
        config.address(),
        message(&cause.to_string(), config)
    ))
}

pub(super) fn refusal(status: u16, body: &str, headers: &HeaderMap, config: &ModelConfig) -> Error {
    let said = format!("HTTP {status}, {}", message(body, config));
    match status {
        401 | 403 => Error::Rejected(format!("the provider refused the key ({said}); check CAIRN_API_KEY")),
        404 | 300..=399 => Error::Rejected(format!(
            "no such model or path at {} ({said}); check CAIRN_MODEL, and CAIRN_BASE_URL, which usually ends in /v1",
            config.address()
        )),
        429 if body.contains("insufficient_quota") => Error::Rejected(format!("the account is out of credit ({said})")),
        // OpenAI's words for a request that is over the limit for a whole minute, which no wait helps.
        429 if body.contains("Request too large") => Error::TooLong(said),
        429 => Error::Unavailable { reason: said, wait: asked_wait(headers, body) },
        _ if status == 413 || is_too_long(body) && status <= 500 => Error::TooLong(said),
        408 | 409 | 500.. => Error::Unavailable {
            reason: format!("the provider is unavailable ({said})"),
            wait: asked_wait(headers, body),
        },
        _ => Error::Rejected(format!("the provider rejected the request ({said})")),
    }
}

fn is_too_long(body: &str) -> bool {
    let body = body.to_lowercase();
    TOO_LONG.iter().any(|words| body.contains(words))
}

/// From `retry-after` in seconds or as a date, OpenAI's `retry-after-ms`, or the `retryDelay` in Gemini's body.
fn asked_wait(headers: &HeaderMap, body: &str) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        let date = jiff::fmt::rfc2822::parse(date).ok()?.timestamp();
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    };
    let in_body = || {
        let details = described(body)?["details"].take();
        seconds(details.as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?.trim_end_matches('s'))
    };
    let milliseconds = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    milliseconds
        .or_else(|| header(RETRY_AFTER.as_str()).and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(in_body)
}

/// The part of a JSON body that describes the error.
fn described(body: &str) -> Option<Value> {
    let body: Value = serde_json::from_str(body).ok()?;
    let body = body.get(0).unwrap_or(&body);
    Some(body.get("error").unwrap_or(body).clone())
}

/// One short line without the key, which some servers quote back.
pub(super) fn message(body: &str, config: &ModelConfig) -> String {
    let described = described(body).unwrap_or_default();
    let text = described["message"].as_str().or(described.as_str()).unwrap_or(body);
    let text = config.key().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"));
    text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_MESSAGE).collect()
}
