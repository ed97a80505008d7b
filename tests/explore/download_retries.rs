//! A model's download survives dropped connections and server errors.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use cairn_test_support::Project;

use crate::tiny;

const WEIGHTS: &str = "model.safetensors";

enum Behavior {
    SendAll,
    SendBytes(usize),
    Fail,
    IgnoreRange,
}

/// Serves a model, and answers the GET requests for its weights with `get_behavior(request_index)`. Returns a project
/// that uses the server, and the offsets that those requests ask for.
fn start_hub(get_behavior: fn(usize) -> Behavior) -> (Project, Arc<Mutex<Vec<usize>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut project = Project::new(&[]);
    project
        .set_env("HF_ENDPOINT", format!("http://{}", listener.local_addr().unwrap()))
        .set_env("NO_PROXY", "127.0.0.1");
    let offsets = Arc::new(Mutex::new(Vec::new()));
    let recorded_offsets = offsets.clone();
    std::thread::spawn(move || {
        let files = tiny::static_model();
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let (&name, body) = files.iter().find(|(name, _)| head[0].contains(*name)).unwrap();
            let range = head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
            let offset = range.map_or(0, |offset| offset.parse().unwrap());
            let is_get = head[0].starts_with("GET");
            let mut behavior = Behavior::SendAll;
            if is_get && name == WEIGHTS {
                let mut offsets = recorded_offsets.lock().unwrap();
                behavior = get_behavior(offsets.len());
                offsets.push(offset);
            }
            let (status, body) = match behavior {
                Behavior::Fail => (503, &[][..]),
                Behavior::IgnoreRange => (200, &body[..]),
                _ => (if offset > 0 { 206 } else { 200 }, &body[offset..]),
            };
            let headers = format!("content-length: {}\r\netag: \"1\"\r\nconnection: close", body.len());
            write!(stream, "HTTP/1.1 {status} -\r\n{headers}\r\n\r\n").unwrap();
            let sent_length = if let Behavior::SendBytes(length) = behavior { length } else { body.len() };
            stream.write_all(if is_get { &body[..sent_length] } else { &[] }).unwrap();
        }
    });
    (project, offsets)
}

#[test]
fn resumes_after_dropped_connections_and_server_errors() {
    let (project, offsets) = start_hub(|request_index| match request_index {
        0 | 2 => Behavior::SendBytes(10),
        1 => Behavior::Fail,
        _ => Behavior::SendAll,
    });
    project.cairn(&["models", "install", "some/model"]).success();
    assert_eq!(*offsets.lock().unwrap(), [0, 10, 10, 20]);
}

#[test]
fn restarts_when_the_server_ignores_the_range() {
    let (project, offsets) =
        start_hub(|request_index| if request_index == 0 { Behavior::SendBytes(10) } else { Behavior::IgnoreRange });
    project.cairn(&["models", "install", "some/model"]).success();
    assert_eq!(*offsets.lock().unwrap(), [0, 10]);
}

#[test]
fn resumes_in_the_next_install_after_giving_up() {
    let (project, offsets) = start_hub(|request_index| match request_index {
        0 => Behavior::SendBytes(10),
        1..=5 => Behavior::Fail,
        _ => Behavior::SendAll,
    });
    project.cairn(&["models", "install", "some/model"]).assert_exit_code(1).assert_output_contains("503");
    project.cairn(&["models", "install", "some/model"]).success();
    assert_eq!(*offsets.lock().unwrap(), [0, 10, 10, 10, 10, 10, 10]);
}
