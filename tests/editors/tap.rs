//! A stand-in for the `cairn` program that records both sides of what it relays. Editors without an interface for
//! tests still show in their messages what they have done.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use cairn_protocol::wire::Frames;
use cairn_test_support::Project;
use serde_json::Value;

/// The record of one subcommand, `lsp` or `acp`, over all its processes.
pub struct Tap {
    directory: PathBuf,
    subcommand: &'static str,
}

/// Writes the stand-in, and gives its path.
pub fn install(project: &Project) -> PathBuf {
    let (directory, binary) = (project.scratch("tap"), Project::binary());
    let (log, program) = (format!("{}/$1-$$", directory.display()), directory.join("cairn"));
    fs::create_dir(&directory).unwrap();
    fs::write(&program, format!("#!/bin/sh\ntee \"{log}.in\" | '{}' \"$@\" | tee \"{log}.out\"\n", binary.display()))
        .unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    program
}

impl Tap {
    pub fn new(project: &Project, subcommand: &'static str) -> Self {
        Self { directory: project.scratch("tap"), subcommand }
    }

    /// The parameters of each message of this method that the editor has sent.
    pub fn sent(&self, method: &str) -> Vec<Value> {
        self.exchanges(method, "in", "out").into_iter().map(|(params, _)| params).collect()
    }

    /// The editor's requests of this method that have been answered, each as its parameters and its result.
    pub fn served(&self, method: &str) -> Vec<(Value, Value)> {
        self.exchanges(method, "in", "out").into_iter().filter_map(|(params, result)| Some((params, result?))).collect()
    }

    /// cairn's messages of this method, each with the editor's answer if it has come.
    pub fn asked(&self, method: &str) -> Vec<(Value, Option<Value>)> {
        self.exchanges(method, "out", "in")
    }

    pub fn has_opened(&self, path: &str) -> bool {
        self.sent("textDocument/didOpen").iter().any(|it| it["textDocument"]["uri"].as_str().unwrap().ends_with(path))
    }

    fn exchanges(&self, method: &str, asking: &str, answering: &str) -> Vec<(Value, Option<Value>)> {
        let mut logs: Vec<_> = fs::read_dir(&self.directory).unwrap().map(|entry| entry.unwrap().path()).collect();
        logs.retain(|log| {
            log.extension() == Some(asking.as_ref())
                && log.file_name().unwrap().to_str().unwrap().starts_with(self.subcommand)
        });
        logs.sort();
        let mut exchanges = Vec::new();
        for log in logs {
            let mut responses = self.messages(log.with_extension(answering));
            responses.retain(|message| message["method"].is_null());
            for request in self.messages(log).into_iter().filter(|message| message["method"] == method) {
                let response = responses.iter().find(|response| response["id"] == request["id"]);
                exchanges.push((request["params"].clone(), response.map(|response| response["result"].clone())));
            }
        }
        exchanges
    }

    /// The last may be written only in part, and is then left out.
    fn messages(&self, log: PathBuf) -> Vec<Value> {
        let bytes = fs::read(log).unwrap_or_default();
        if self.subcommand == "acp" {
            return serde_json::Deserializer::from_slice(&bytes).into_iter().map_while(Result::ok).collect();
        }
        let mut frames = Frames::default();
        frames.buffer().extend(bytes);
        std::iter::from_fn(|| frames.take().unwrap()).map(|body| serde_json::from_slice(&body).unwrap()).collect()
    }
}
