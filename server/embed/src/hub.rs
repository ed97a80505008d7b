//! Downloads from a Hugging Face hub, with no token, and checks each file against the hub's own hash of it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use reqwest::header::{HeaderMap, RANGE};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode};

use crate::convert::{self, CONFIG, TOKENIZER, WEIGHTS};
use crate::{Error, Event};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// A mirror may fetch a large file before it starts to answer.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
/// Counts consecutive attempts that download nothing new. The delay doubles with each.
const MAX_RETRIES: u32 = 4;
const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(200);
const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

pub(crate) fn is_model_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_' | '.'))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// Puts the files of the model `name` into `directory`, all from one commit, and returns that commit. A mirror that is a
/// plain file server names none.
pub(crate) fn download(
    endpoint: Option<&str>,
    name: &str,
    directory: &Path,
    report: &dyn Fn(Event),
) -> Result<Option<String>, Error> {
    let base = format!("{}/{name}/resolve", endpoint.unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/'));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::io(directory))?;
    let client = |redirects| {
        let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
        builder.redirect(redirects).build().map_err(failed(&base))
    };
    let hub = Hub { head_client: client(within_the_hub())?, get_client: client(Policy::default())?, directory, report };
    let get = |revision: Option<&str>, file| {
        runtime.block_on(hub.fetch(&format!("{base}/{}/{file}", revision.unwrap_or("main")), file))
    };
    let revision = get(None, CONFIG)?;
    // Refuses a model of the wrong kind before the large files.
    convert::transformer(directory)?;
    get(revision.as_deref(), TOKENIZER)?;
    get(revision.as_deref(), WEIGHTS)?;
    Ok(revision)
}

/// A large file's hash stands in the hub's redirect; the store that it points to has tags of its own.
fn within_the_hub() -> Policy {
    Policy::custom(|attempt| {
        let stays = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        if stays { Policy::default().redirect(attempt) } else { attempt.stop() }
    })
}

struct Hub<'a> {
    head_client: Client,
    get_client: Client,
    directory: &'a Path,
    report: &'a dyn Fn(Event),
}

/// Why one attempt to fetch a file failed.
enum AttemptError {
    /// Another attempt may succeed.
    Transient(Error),
    Permanent(Error),
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Permanent(error)
    }
}

impl Hub<'_> {
    /// Downloads `url` to `file`, retrying after transient errors. Returns the commit that the file is from.
    async fn fetch(&self, url: &str, file: &str) -> Result<Option<String>, Error> {
        let mut retry_count = 0;
        let mut max_offset = 0;
        loop {
            let previous_offset = max_offset;
            match self.try_fetch(url, file, &mut max_offset).await {
                Ok(revision) => return Ok(revision),
                Err(AttemptError::Transient(_)) if max_offset > previous_offset => retry_count = 0,
                Err(AttemptError::Transient(_)) if retry_count < MAX_RETRIES => retry_count += 1,
                Err(AttemptError::Transient(error) | AttemptError::Permanent(error)) => return Err(error),
            }
            tokio::time::sleep(INITIAL_RETRY_DELAY * 2u32.pow(retry_count)).await;
        }
    }

    /// Continues the partial download of `url`, if there is one. `max_offset` is the furthest byte of any attempt.
    async fn try_fetch(&self, url: &str, file: &str, max_offset: &mut u64) -> Result<Option<String>, AttemptError> {
        let head_response = check_status(self.head_client.head(url).send().await, url)?;
        let headers = head_response.headers();
        let revision = hex_header(headers, "x-repo-commit");
        let hash = hex_header(headers, "x-linked-etag").or_else(|| hex_header(headers, "etag"));

        // The name identifies the file's version, so that parts of two versions are never joined.
        let validators = ["x-repo-commit", "x-linked-etag", "etag", "last-modified"].map(|name| headers.get(name));
        let version = xxhash_rust::xxh3::xxh3_64(format!("{url} {validators:?}").as_bytes());
        let partial_path = self.directory.join(format!("{file}.{version:016x}.partial"));
        let mut output =
            File::options().create(true).append(true).open(&partial_path).map_err(Error::io(&partial_path))?;
        let can_resume = *max_offset > 0 || validators.iter().any(Option::is_some);
        let mut offset = if can_resume { output.metadata().map_err(Error::io(&partial_path))?.len() } else { 0 };

        let mut request = self.get_client.get(url);
        if offset > 0 {
            request = request.header(RANGE, format!("bytes={offset}-"));
        }
        let mut response = request.send().await;
        if response.as_ref().is_ok_and(|response| response.status() == StatusCode::RANGE_NOT_SATISFIABLE) {
            response = self.get_client.get(url).send().await;
        }
        let mut response = check_status(response, url)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            offset = 0;
            File::create(&partial_path).map_err(Error::io(&partial_path))?;
        }
        let total = response.content_length().map_or(0, |length| offset + length);
        while let Some(bytes) = response.chunk().await.map_err(failed(url)).map_err(AttemptError::Transient)? {
            output.write_all(&bytes).map_err(Error::io(&partial_path))?;
            offset += bytes.len() as u64;
            *max_offset = offset.max(*max_offset);
            (self.report)(Event::Downloading { file, done: offset, total });
        }
        drop(output);
        std::fs::rename(&partial_path, self.directory.join(file)).map_err(Error::io(&partial_path))?;
        // Only a hub's tags are hashes.
        if let Some(hash) = hash.filter(|_| revision.is_some())
            && !has_hash(&convert::read(self.directory, file)?, &hash)
        {
            let cause = "it does not match the hub's hash of it".to_owned();
            return Err(Error::Download { url: url.to_owned(), cause }.into());
        }
        Ok(revision)
    }
}

fn check_status(response: reqwest::Result<Response>, url: &str) -> Result<Response, AttemptError> {
    let response = response.map_err(failed(url)).map_err(AttemptError::Transient)?;
    let status = response.status();
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) {
        return Err(Error::Refused { url: url.to_owned(), status: status.as_u16() }.into());
    }
    let is_transient =
        status.is_server_error() || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS);
    response.error_for_status().map_err(failed(url)).map_err(if is_transient {
        AttemptError::Transient
    } else {
        AttemptError::Permanent
    })
}

fn hex_header(headers: &HeaderMap, name: &str) -> Option<String> {
    let value = headers.get(name)?.to_str().ok()?.trim_start_matches("W/").trim_matches('"');
    let is_hash = [SHA1_DIGITS, SHA256_DIGITS].contains(&value.len()) && value.bytes().all(|it| it.is_ascii_hexdigit());
    is_hash.then(|| value.to_ascii_lowercase())
}

/// The hub names a large file by its SHA-256, and a small one as git does.
fn has_hash(bytes: &[u8], hash: &str) -> bool {
    let is_in_git = hash.len() == SHA1_DIGITS;
    let mut digest = Context::new(if is_in_git { &SHA1_FOR_LEGACY_USE_ONLY } else { &SHA256 });
    if is_in_git {
        digest.update(format!("blob {}\0", bytes.len()).as_bytes());
    }
    digest.update(bytes);
    digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == hash
}

fn failed(url: &str) -> impl FnOnce(reqwest::Error) -> Error {
    move |error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Error::Download { url: url.to_owned(), cause: causes.last().map(ToString::to_string).unwrap_or_default() }
    }
}
