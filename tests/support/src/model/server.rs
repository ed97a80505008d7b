//! Just enough HTTP: one request a connection.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::{Seen, Shared, Turn, Wire, anthropic, gemini, openai};

pub(super) fn accept(listener: &TcpListener, shared: &Arc<Shared>) {
    for stream in listener.incoming().flatten().take_while(|_| !shared.stopped.load(Ordering::Relaxed)) {
        let shared = Arc::clone(shared);
        std::thread::spawn(move || serve(&stream, &shared));
    }
}

fn serve(mut stream: &TcpStream, shared: &Shared) -> io::Result<()> {
    let seen = read(stream, shared.wire)?;
    let number = {
        let mut all = shared.seen.lock().unwrap();
        all.push(seen.clone());
        all.len()
    };
    shared.arrived.notify_all();
    let turn = if seen.calls == seen.results.len() {
        (shared.script)(&seen)
    } else {
        Turn::error(400, "a call has no result")
    };
    let (status, headers, body) = match turn {
        Turn::Reply { text, calls } => {
            let events = match shared.wire {
                Wire::OpenAi => openai::events(number, &text, &calls),
                Wire::Anthropic => anthropic::events(number, &text, &calls),
                Wire::Gemini => gemini::events(&text, &calls),
            };
            (200, "content-type: text/event-stream\r\n".to_owned(), events)
        }
        Turn::Http { status, headers, body } => (status, headers, body),
        Turn::TooLong => {
            let body = match shared.wire {
                Wire::OpenAi => openai::TOO_LONG,
                Wire::Anthropic => anthropic::TOO_LONG,
                Wire::Gemini => gemini::TOO_LONG,
            };
            (400, String::new(), body.to_owned())
        }
        Turn::Hang => return stream.read(&mut [0]).map(drop),
    };
    stream.write_all(format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\n{headers}\r\n{body}").as_bytes())
}

fn read(stream: &TcpStream, wire: Wire) -> io::Result<Seen> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::InvalidData)?;
    let headers: HashMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    let body = io::read_to_string(reader.take(length))?;
    let json = serde_json::from_str(&body)?;
    let (seen, key_header) = match wire {
        Wire::OpenAi => (openai::read(&json), "authorization"),
        Wire::Anthropic => (anthropic::read(&json), "x-api-key"),
        Wire::Gemini => (gemini::read(path, &json), "x-goog-api-key"),
    };
    let key = headers.get(key_header).map(|key| key.trim_start_matches("Bearer ").to_owned());
    Ok(Seen { path: path.to_owned(), key, body, ..seen })
}
