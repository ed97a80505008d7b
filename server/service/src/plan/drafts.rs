//! Plan storage: drafts under cairn's home, saved plans in the workspace. Both are plain Markdown files.

use std::fs;
use std::path::{Path, PathBuf};

use cairn_plan::Plan;
use cairn_workspace::{Directories, Error, Workspace, write};
use parking_lot::Mutex;

const SAVED_DIRECTORY: &str = "plans";
const MAX_KEYWORDS: usize = 5;
const STOP_WORDS: &str = "a an and by for from in into is it its of on that the their to with";

/// Makes choosing an unused file name and creating the file atomic.
static FILE_NAME_LOCK: Mutex<()> = Mutex::new(());

/// One workspace's plans. Every method blocks, and every path is absolute.
pub struct Drafts<'a> {
    workspace: &'a Workspace,
}

impl<'a> Drafts<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace }
    }

    /// The directory of drafts. It may not exist yet.
    pub fn get_directory(&self) -> PathBuf {
        let directory = self.workspace.data_directory().join("drafts");
        directory.canonicalize().unwrap_or(directory)
    }

    pub fn is_draft(&self, file: &Path) -> bool {
        file.parent() == Some(&self.get_directory())
    }

    /// Creates a draft, named after its title.
    pub fn create_draft(&self, text: &str) -> Result<PathBuf, Error> {
        Directories::create_private(&self.get_directory())?;
        write_unique_file(&self.get_directory(), &derive_file_name(&Plan::parse(text).title), text)
    }

    /// Moves a draft into the workspace, with `text` as its content. An existing plan is never replaced.
    pub fn save_draft(&self, draft: &Path, text: &str) -> Result<PathBuf, Error> {
        let directory = self.workspace.absolute(&self.workspace.locate(Path::new(SAVED_DIRECTORY))?);
        let saved = write_unique_file(&directory, &derive_file_name(&Plan::parse(text).title), text)?;
        write::remove(draft)?;
        Ok(saved)
    }

    /// Moves a draft to the `rejected` directory, with `text` as its content.
    pub fn reject_draft(&self, draft: &Path, text: &str) -> Result<PathBuf, Error> {
        let name = draft.file_stem().unwrap_or_default().to_string_lossy();
        let rejected = write_unique_file(&self.get_directory().join("rejected"), &name, text)?;
        write::remove(draft)?;
        Ok(rejected)
    }

    /// The drafts, latest first, and then the Markdown files of the workspace's `plans` directory, likewise.
    pub fn list_plans(&self) -> Vec<PathBuf> {
        [self.get_directory(), self.workspace.root().join(SAVED_DIRECTORY)]
            .iter()
            .flat_map(|directory| list_markdown_files(directory))
            .collect()
    }

    /// The draft, or else the saved plan, with this name; `.md` is optional.
    pub fn find_by_name(&self, name: &str) -> Option<PathBuf> {
        self.list_plans()
            .into_iter()
            .find(|file| file.file_stem().is_some_and(|stem| stem == name.trim_end_matches(".md")))
    }
}

fn list_markdown_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    let add_modified_time = |file: PathBuf| {
        let modified = fs::metadata(&file).ok().filter(fs::Metadata::is_file)?.modified().ok()?;
        Some((file, modified))
    };
    let mut files: Vec<_> =
        paths.filter(|file| file.extension() == Some("md".as_ref())).filter_map(add_modified_time).collect();
    files.sort_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
    files.into_iter().map(|(file, _)| file).collect()
}

fn write_unique_file(directory: &Path, name: &str, text: &str) -> Result<PathBuf, Error> {
    let _guard = FILE_NAME_LOCK.lock();
    let mut file = directory.join(format!("{name}.md"));
    for number in 2.. {
        if file.symlink_metadata().is_err() {
            break;
        }
        file = directory.join(format!("{name}-{number}.md"));
    }
    write::replace(&file, text.as_bytes(), None)?;
    Ok(file)
}

/// `export-report-department` for "Export the report by department".
fn derive_file_name(title: &str) -> String {
    let title = title.to_lowercase();
    let is_keyword = |word: &&str| !word.is_empty() && STOP_WORDS.split(' ').all(|stop_word| stop_word != *word);
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(is_keyword);
    let name = words.take(MAX_KEYWORDS).collect::<Vec<_>>().join("-");
    if name.is_empty() { "plan".to_owned() } else { name[..name.floor_char_boundary(80)].to_owned() }
}
