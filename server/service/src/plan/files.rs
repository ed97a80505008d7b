//! Finds, loads, creates and replaces the file of a plan.

use std::path::{Path, PathBuf};

use cairn_plan::{MAX_PLAN_BYTES, Plan};
use cairn_protocol::plan::PlanFile;
use cairn_protocol::{Error, Result};
use cairn_redaction::check_file_visibility;
use cairn_workspace::RelPath;

use super::Drafts;
use crate::Session;

impl Session {
    pub(crate) fn get_drafts(&self) -> Drafts<'_> {
        Drafts::new(&self.service.workspace)
    }

    /// Returns the plan's absolute path and its text as the client's user sees it. Blocks.
    pub(crate) fn load_plan(&self, name: Option<&str>) -> Result<(PathBuf, Plan)> {
        let file = self.find_plan_file(name)?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_PLAN_BYTES as u64) {
            let cause = format!("{} is larger than {} MiB, the limit for a plan", file.display(), MAX_PLAN_BYTES >> 20);
            return Err(Error::failed(cause).with_hint("check the path, or split the plan into several"));
        }
        let plan = Plan::parse(&self.client.read_text(&file)?);
        Ok((file, plan))
    }

    /// `name` is a path, a URI or a plan's name; `None` selects the latest plan. Blocks.
    pub(crate) fn find_plan_file(&self, name: Option<&str>) -> Result<PathBuf> {
        let file = self.resolve_plan_name(name)?;
        if self.client.is_external_agent() {
            self.check_plan_file_visibility(&file)?;
        }
        Ok(file)
    }

    /// Fails unless `file` is a draft, or a workspace file that a model may see. Blocks.
    pub(crate) fn check_plan_file_visibility(&self, file: &Path) -> Result<()> {
        if !self.get_drafts().is_draft(file) {
            check_file_visibility(&self.service.workspace, &file.to_string_lossy())?;
        }
        Ok(())
    }

    fn resolve_plan_name(&self, name: Option<&str>) -> Result<PathBuf> {
        let Some(name) = name else {
            let latest = self.get_drafts().list_plans().into_iter().next().ok_or_else(|| {
                Error::not_found("there are no plans yet").with_hint("start one with `cairn plan new TASK`")
            })?;
            return self.client.resolve_path(&latest.to_string_lossy());
        };
        let file = self.client.resolve_path(name)?;
        if file.is_file() || (!file.exists() && self.client.read_text(&file).is_ok()) {
            return Ok(file);
        }
        let file = self.get_drafts().find_by_name(name).ok_or_else(|| {
            Error::not_found(format_args!("there is no plan {name}")).with_hint("`cairn plan list` shows them")
        })?;
        self.client.resolve_path(&file.to_string_lossy())
    }

    /// Stores a new plan as a draft, or in the workspace if `plans.auto_save` is set. Blocks.
    pub(crate) fn create_plan_file(&self, text: &str) -> Result<PathBuf> {
        let settings = self.load_settings()?;
        let draft = self.get_drafts().create_draft(text)?;
        Ok(if settings.plans.auto_save { self.get_drafts().save_draft(&draft, text)? } else { draft })
    }

    /// Replaces the text of a plan, after storing the previous text for `cairn recover`.
    pub(crate) async fn replace_plan_text(&self, file: &Path, text: &str) -> Result<()> {
        let backup_file = file.to_owned();
        self.run_blocking(move |session| session.back_up_plan(&backup_file, "plan replaced")).await?;
        self.client.replace_text(file, text).await
    }

    /// Stores the text of `file` on disk, and then its unsaved text if that differs, for `cairn recover`. Blocks.
    fn back_up_plan(&self, file: &Path, reason: &str) -> Result<()> {
        let disk_bytes = std::fs::read(file).ok();
        let visible_bytes = self.client.read_text(file).ok().map(|text| text.as_bytes().to_vec());
        let mut versions: Vec<_> = disk_bytes.into_iter().chain(visible_bytes).collect();
        versions.dedup();
        versions.iter().try_for_each(|bytes| Ok(self.service.engine.back_up(reason, &[(file, bytes)])?))
    }

    pub(crate) fn describe_plan(&self, file: &Path, plan: &Plan) -> PlanFile {
        let relative_path = RelPath::from_absolute(self.service.workspace.root(), file);
        PlanFile {
            path: relative_path.map_or_else(|| file.to_string_lossy().into_owned(), |path| path.to_string()),
            uri: self.client.get_uri(file),
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            title: plan.title.clone(),
            draft: self.get_drafts().is_draft(file),
        }
    }
}
