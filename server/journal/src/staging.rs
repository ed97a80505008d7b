//! One file's part of a transaction. All allocation happens in `prepare`, so `roll_back` needs no free space.
//!
//! | edit | `prepare` | `commit` | `roll_back` |
//! | --- | --- | --- | --- |
//! | replace | write NEW, link OLD to the target | rename NEW to the target | rename OLD to the target |
//! | create | write NEW | rename NEW to the target | unlink the target |
//! | remove | link OLD to the target | unlink the target | rename OLD to the target |
//! | destination of a move | link NEW to the source | rename NEW to the target | unlink the target |
//! | hard-linked file | read the old bytes | overwrite in place | overwrite in place |
//!
//! NEW and OLD are temporary files, which are deleted when the [`StagedFile`] is dropped.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cairn_workspace::{Attributes, platform, write};
use tempfile::TempPath;

use crate::{Content, Kind};

/// Where a written file gets its inode or its attributes from.
#[derive(Default)]
pub(crate) struct FileSource {
    /// An existing file whose inode the target must have: the target itself, a move's source, or another hard link.
    pub inode_path: Option<PathBuf>,
    /// The attributes for a new inode.
    pub attributes: Option<Attributes>,
}

#[derive(Debug)]
pub(crate) struct StagedFile {
    target: PathBuf,
    /// `None` for a removal.
    new_content: Option<Content>,
    new_file: Option<TempPath>,
    old_file: Option<TempPath>,
    /// The current content of an inode that is written in place.
    overwritten_content: Option<Content>,
    /// Whether `commit` has replaced, created or removed the target's directory entry.
    is_entry_changed: bool,
    progress: Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Prepared,
    /// A write in place has begun and may be torn.
    Overwriting,
    Committed,
}

impl StagedFile {
    /// Creates the temporary files in `directory`, which must be on the file system of `target`.
    pub fn prepare(
        target: &Path,
        new_content: Option<Content>,
        source: &FileSource,
        directory: &Path,
    ) -> io::Result<Self> {
        let keeps_entry = source.inode_path.as_deref() == Some(target);
        let mut new_file = None;
        let mut overwritten_content = None;
        if let Some(content) = &new_content {
            let inode_path = source.inode_path.as_deref();
            // Linking fails across mount points and on file systems without hard links. A copy is made then.
            new_file = inode_path.filter(|_| !keeps_entry).and_then(|path| create_link(path, directory).ok());
            match inode_path.filter(|_| keeps_entry || new_file.is_some()) {
                Some(path) => {
                    overwritten_content = Content::read(path)?.filter(|current| !is_up_to_date(current, content))
                }
                None => new_file = Some(create_copy(content, source.attributes.as_ref(), directory)?),
            }
        }
        let old_file = if keeps_entry { None } else { preserve_file(target, directory)? };
        Ok(Self {
            target: target.to_owned(),
            new_content,
            new_file,
            old_file,
            overwritten_content,
            is_entry_changed: false,
            progress: Progress::Prepared,
        })
    }

    /// Whether this was prepared for `content` and is not committed yet.
    pub fn is_pending(&self, content: Option<&Content>) -> bool {
        self.progress == Progress::Prepared && self.new_content.as_ref() == content
    }

    /// Changes the target. The caller flushes its directory.
    pub fn commit(&mut self) -> io::Result<()> {
        write::fault_point()?;
        if let Some(new_file) = self.new_file.take() {
            if self.target.symlink_metadata().is_err() {
                // In a move that changes only letter case, `prepare` saw the source under the target's name.
                self.old_file = None;
            }
            new_file.persist(&self.target)?;
            self.is_entry_changed = true;
        } else if self.new_content.is_none() && self.old_file.is_some() {
            fs::remove_file(&self.target)?;
            self.is_entry_changed = true;
        }
        if let (Some(content), Some(_)) = (&self.new_content, &self.overwritten_content) {
            self.progress = Progress::Overwriting;
            overwrite_file(&self.target, content, write::fault_point)?;
        }
        self.progress = Progress::Committed;
        Ok(())
    }

    /// Undoes as much of `commit` as was done. A target that has been changed since is left as it is.
    pub fn roll_back(&mut self) -> io::Result<()> {
        match self.progress {
            Progress::Prepared => return Ok(()),
            Progress::Committed if !Content::same(Content::read(&self.target)?.as_ref(), self.new_content.as_ref()) => {
                return Ok(());
            }
            Progress::Overwriting | Progress::Committed => {}
        }
        let overwritten = self
            .overwritten_content
            .as_ref()
            .map_or(Ok(()), |content| overwrite_file(&self.target, content, || Ok(())));
        if self.is_entry_changed {
            match self.old_file.take() {
                Some(old_file) => old_file.persist(&self.target)?,
                None => fs::remove_file(&self.target)?,
            }
        }
        overwritten
    }
}

/// Whether giving `path` a new inode for `new_content` would split its hard links or lose its owner.
pub(crate) fn requires_write_in_place(path: &Path, new_content: Option<&Content>) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    metadata.is_file()
        && new_content.is_some_and(|content| content.kind != Kind::Symlink)
        && (platform::is_hard_linked(&metadata) || platform::is_shared_by_other_user(path, &metadata))
}

/// Writes over the existing bytes and truncates last, so that restoring the old bytes reuses their blocks.
pub(crate) fn overwrite_file(
    path: &Path,
    content: &Content,
    before_truncation: fn() -> io::Result<()>,
) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let old_mode = platform::mode(&file.metadata()?);
    file.write_all(&content.bytes)?;
    before_truncation()?;
    file.set_len(content.bytes.len() as u64)?;
    // A write can clear the setuid and setgid bits.
    let mode = get_mode(content).unwrap_or(old_mode);
    if platform::mode(&file.metadata()?) != mode {
        platform::set_mode(path, mode)?;
    }
    file.sync_all()
}

/// Whether an inode that has `current` needs no write to have `expected`.
pub(crate) fn is_up_to_date(current: &Content, expected: &Content) -> bool {
    Content::same(Some(current), Some(expected))
        && get_mode(expected).is_none_or(|mode| get_mode(current) == Some(mode))
}

fn get_mode(content: &Content) -> Option<u32> {
    match content.kind {
        Kind::File { mode } => mode,
        Kind::Symlink => None,
    }
}

/// Keeps the file at `path`, if there is one, under a temporary name.
fn preserve_file(path: &Path, directory: &Path) -> io::Result<Option<TempPath>> {
    if let Ok(link) = create_link(path, directory) {
        return Ok(Some(link));
    }
    let Some(content) = Content::read(path)? else { return Ok(None) };
    create_copy(&content, Some(&Attributes::read(path)?), directory).map(Some)
}

fn create_link(original: &Path, directory: &Path) -> io::Result<TempPath> {
    create_temporary_entry(directory, |link| fs::hard_link(original, link))
}

fn create_copy(content: &Content, attributes: Option<&Attributes>, directory: &Path) -> io::Result<TempPath> {
    let attributes = attributes.filter(|attributes| attributes.is_symlink() == (content.kind == Kind::Symlink));
    if let Kind::File { mode } = content.kind {
        return write::create_temporary_file(directory, &content.bytes, attributes, mode);
    }
    write::fault_point()?;
    let link_target = str::from_utf8(&content.bytes).map_err(io::Error::other)?;
    let symlink = create_temporary_entry(directory, |link| platform::symlink(link_target.as_ref(), link))?;
    attributes.map_or(Ok(()), |attributes| attributes.apply(&symlink))?;
    Ok(symlink)
}

fn create_temporary_entry(directory: &Path, create: impl FnMut(&Path) -> io::Result<()>) -> io::Result<TempPath> {
    Ok(tempfile::Builder::new().prefix(write::TEMP_PREFIX).make_in(directory, create)?.into_temp_path())
}
