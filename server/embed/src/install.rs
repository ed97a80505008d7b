//! Puts a model in the data directory. The one that is there stays until its replacement is complete.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::table::Table;
use crate::{Error, Model, convert, hub};

/// For queries in other languages than English, where the first default cannot be had.
pub const MULTILINGUAL_MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// Tried in order. The first is static as published. The others have to be distilled, and of those the English one
/// knows more of programming.
const DEFAULT_MODELS: [&str; 3] =
    ["minishlab/potion-multilingual-128M", "sentence-transformers/all-MiniLM-L6-v2", MULTILINGUAL_MODEL];

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// In bytes; `total` is 0 if it is not known.
    Downloading { file: &'a str, done: u64, total: u64 },
    /// In word pieces.
    Distilling { done: u64, total: u64 },
    /// The hub refused a default.
    FallingBack { from: &'a str, to: &'a str },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Installed {
    pub model: String,
    /// The hub's commit that it was downloaded at.
    pub revision: Option<String>,
    pub path: PathBuf,
    /// False if it was there already.
    pub changed: bool,
}

/// Installs `source`, a hub name or a directory, unless it is there. With no source, any installed model will do.
/// `words` are those that matter most: distilling gives each a vector of its own.
///
/// It blocks, and must not be called on an async runtime's thread.
pub fn install(
    home: &Path,
    source: Option<&str>,
    endpoint: Option<&str>,
    words: &[&str],
    report: &(dyn Fn(Event) + Sync),
) -> Result<Installed, Error> {
    let local = source.map(Path::new).filter(|path| path.is_dir());
    let local = local.map(|path| path.canonicalize().map_err(Error::io(path))).transpose()?;
    let wanted = match (&local, source) {
        (Some(directory), _) => Some(directory.to_string_lossy().into_owned()),
        (None, Some(name)) if !hub::is_model_name(name) => return Err(Error::BadName(name.to_owned())),
        (None, name) => name.map(str::to_owned),
    };
    let path = Model::path(home);
    let directory = path.parent().unwrap_or(home);
    fs::create_dir_all(directory).map_err(Error::io(directory))?;
    // Held to the end: a second install waits, and the scratch directory is this one's alone.
    let _lock = File::create(directory.join("install.lock"))
        .and_then(|file| file.lock().map(|()| file))
        .map_err(Error::io(directory))?;
    if let Ok(Some(model)) = Model::open(home)
        && wanted.as_ref().is_none_or(|name| name == model.name())
    {
        let revision = model.revision().map(str::to_owned);
        return Ok(Installed { model: model.name().to_owned(), revision, path, changed: false });
    }

    let scratch = directory.join("unfinished");
    fs::create_dir_all(&scratch).map_err(Error::io(&scratch))?;
    let build = || {
        let download = |name: &str| Ok((name.to_owned(), hub::download(endpoint, name, &scratch, report)?));
        let (name, revision) = match wanted {
            Some(name) if local.is_some() => (name, None),
            Some(name) => download(&name)?,
            None => first_served(download, report)?,
        };
        let (pieces, rows) = convert::convert(local.as_deref().unwrap_or(&scratch), words, report)?;
        let bytes = Table::encode(&name, revision.as_deref(), &pieces, &rows)?;
        let table = scratch.join("table");
        let written = File::create(&table).and_then(|mut file| file.write_all(&bytes).and_then(|()| file.sync_all()));
        written.and_then(|()| fs::rename(&table, &path)).map_err(Error::io(&path))?;
        Ok(Installed { model: name, revision, path: path.clone(), changed: true })
    };
    let outcome = build();
    if matches!(outcome, Err(Error::Download { .. })) {
        // The next install resumes the partial download.
        return outcome;
    }
    let tidied = fs::remove_dir_all(&scratch).map_err(Error::io(&scratch));
    outcome.and_then(|installed| tidied.map(|()| installed))
}

/// Downloads the first default that the hub does not refuse.
fn first_served<T>(download: impl Fn(&str) -> Result<T, Error>, report: &dyn Fn(Event)) -> Result<T, Error> {
    let mut outcome = download(DEFAULT_MODELS[0]);
    for &[from, to] in DEFAULT_MODELS.array_windows() {
        if matches!(outcome, Err(Error::Refused { .. })) {
            report(Event::FallingBack { from, to });
            outcome = download(to);
        }
    }
    outcome
}
