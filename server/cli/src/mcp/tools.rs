//! The tools. None approves a plan, passes a gate or widens a scope.

use cairn_explore::ToReport;
use cairn_protocol::check::Check;
use cairn_protocol::explore::{Callees, Callers, FindImpact, FindPaths, GetMap, Question, Refs, Search, Show, Subject};
use cairn_protocol::external_agent::{
    CurrentStep, FindPlan, FinishStep, ReadStaged, StageDelete, StageEdit, StageWrite,
};
use cairn_protocol::plan::{CheckPlan, ListPlans, ShowPlan, SubmitPlan};
use cairn_protocol::{Error, Result};
use rmcp::model::ToolAnnotations;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::steps;
use crate::client::Client;
use crate::commands::check;
use crate::commands::plan::render;
use crate::output::Output;

pub(super) struct Tool {
    pub name: &'static str,
    description: &'static str,
    effect: Effect,
    schema: fn(SchemaGenerator) -> Schema,
    pub call: fn(&mut Client, Value) -> Result<String>,
}

#[derive(PartialEq)]
enum Effect {
    Reads,
    /// Changes only cairn's own state, or a plan's text.
    Prepares,
    /// Changes the workspace and runs the approved checks.
    Writes,
}

/// `tool!(name, effect, description, |client, arguments: Type| text)`
macro_rules! tool {
    ($name:literal, $effect:ident, $description:expr, |$client:ident, $arguments:ident: $type:ty| $text:expr) => {
        Tool {
            name: $name,
            description: $description,
            effect: Effect::$effect,
            schema: SchemaGenerator::into_root_schema_for::<$type>,
            call: |$client, arguments| {
                let $arguments: $type = read(arguments)?;
                Ok($text)
            },
        }
    };
}

pub(super) const TOOLS: &[Tool] = &[
    tool!(
        "explore",
        Reads,
        "Answer a question about the code with a cited brief: the relevant code, how it is reached, and its tests.",
        |client, request: Question| client.request(&request)?.text
    ),
    tool!("search", Reads, "Find code by name, text or meaning, best first.", |client, request: Search| client
        .request(&request)?
        .report()
        .to_string()),
    tool!(
        "callers",
        Reads,
        "List the calls of a function or method, resolved by type. Guesses are marked.",
        |client, request: Callers| client.request(&request)?.report().to_string()
    ),
    tool!("callees", Reads, "List what a function or method calls.", |client, request: Callees| client
        .request(&request)?
        .report()
        .to_string()),
    tool!("refs", Reads, "List every reference to a symbol, and its implementations.", |client, request: Refs| {
        client.request(&request)?.report().to_string()
    }),
    tool!(
        "path",
        Reads,
        "Find call paths to a symbol, from another symbol or from the entry points.",
        |client, request: FindPaths| client.request(&request)?.report().to_string()
    ),
    tool!(
        "impact",
        Reads,
        "Tell what a change would reach, layer by layer, with entry points and tests. \
         With neither symbol nor text, it starts from the uncommitted changes.",
        |client, request: Impact| client.request(&request.into_request()?)?.report().to_string()
    ),
    tool!(
        "map",
        Reads,
        "Describe the modules below a directory: their roles and dependencies.",
        |client, request: GetMap| client.request(&request)?.report().to_string()
    ),
    tool!("show", Reads, "Give one symbol's source at a chosen size.", |client, request: Show| client
        .request(&request)?
        .report()
        .to_string()),
    tool!(
        "check",
        Reads,
        "Find what the uncommitted changes broke, as a compiler would but with no build: missed callers, imports, \
         fields, variants and members. Call it after each edit.",
        |client, request: Check| Output::capture(check::render_for_agent, client.request(&request)?)
    ),
    tool!("submit_plan", Prepares, include_str!("submit_plan.md"), |client, request: SubmitPlan| {
        let named_path = request.plan.clone().map(|name| client.request(&FindPlan { plan: Some(name) })).transpose()?;
        let plan = client.request(&SubmitPlan { plan: named_path.clone(), ..request })?;
        let unchanged_path = named_path.filter(|path| !path.ends_with(&plan.file.path));
        let note = unchanged_path.map(|path| format!("{path} is a saved plan, which only the user can replace, so it is unchanged and your text is a new draft.\n"));
        note.unwrap_or_default() + &steps::submitted(plan)
    }),
    tool!(
        "check_plan",
        Reads,
        "Check a plan against the code as each of its steps will find it.",
        |client, request: CheckPlan| Output::capture(render::checked, client.request(&request)?)
    ),
    tool!("show_plan", Reads, "Show how far a plan's run has come, and its text.", |client, request: ShowPlan| {
        let tree = client.request(&request)?;
        let text = cairn_plan::fenced("markdown", &tree.text);
        format!("{}\n{text}", Output::capture(render::tree, tree))
    }),
    tool!("list_plans", Reads, "List the drafts and the saved plans.", |client, request: ListPlans| {
        Output::capture(render::list, client.request(&request)?)
    }),
    tool!(
        "current_step",
        Reads,
        "Get the flexible step that the approved run is waiting at: its wording, scope and checks.",
        |client, request: CurrentStep| steps::assignment(&client.request(&request)?)
    ),
    tool!(
        "read_file",
        Reads,
        "During a step, read a file with unsaved buffers and the staged edits in it.",
        |client, request: ReadStaged| client.request(&request)?
    ),
    tool!(
        "edit_file",
        Prepares,
        "Stage the replacement of one piece of text. It is refused outside the step's scope.",
        |client, request: StageEdit| steps::staged(&client.request(&request)?.files)
    ),
    tool!(
        "write_file",
        Prepares,
        "Stage a file's whole text. It is refused outside the step's scope.",
        |client, request: StageWrite| steps::staged(&client.request(&request)?.files)
    ),
    tool!(
        "delete_file",
        Prepares,
        "Stage a file's removal. It is refused outside the step's scope.",
        |client, request: StageDelete| steps::staged(&client.request(&request)?.files)
    ),
    tool!(
        "finish_step",
        Writes,
        "Write the staged edits with a checkpoint, run the step's checks, \
         and go on with the approved plan until it must wait.",
        |client, request: FinishStep| steps::finished(client.request(&request)?)
    ),
];

/// Flatter than the daemon's request, which models find easier.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Impact {
    /// `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
    symbol: Option<String>,
    /// A config key or other string, wherever it is written.
    text: Option<String>,
    /// The most layers to follow; without it, all.
    depth: Option<u32>,
}

impl Impact {
    fn into_request(self) -> Result<FindImpact> {
        let subject = match (self.symbol, self.text) {
            (Some(symbol), None) => Subject::Symbol(symbol),
            (None, Some(text)) => Subject::Text(text),
            (None, None) => Subject::Diff,
            _ => return Err(Error::usage("both symbol and text were given").with_hint("give one of them")),
        };
        Ok(FindImpact { subject, depth: self.depth })
    }
}

impl Tool {
    pub fn describe(&self) -> rmcp::model::Tool {
        // Not every client follows references within a schema.
        let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut schema = std::mem::take((self.schema)(generator).ensure_object());
        schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title" | "description"));
        schema.entry("properties").or_insert_with(|| serde_json::json!({}));
        let hints =
            ToolAnnotations::new().read_only(self.effect == Effect::Reads).destructive(self.effect == Effect::Writes);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints.open_world(false))
    }
}

/// Models often send `null` for an argument that they mean to leave out.
fn read<T: DeserializeOwned>(mut arguments: Value) -> Result<T> {
    arguments.as_object_mut().into_iter().for_each(|arguments| arguments.retain(|_, value| !value.is_null()));
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        Error::usage(format_args!("wrong arguments: {error}")).with_hint("follow the tool's input schema")
    })
}
