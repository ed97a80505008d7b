//! What a model can call. A role can do exactly what its [`Toolbox`] holds.

mod edit;
mod explore;
mod query;
mod read;

use cairn_engine::EventKind;
use cairn_llm::{ToolCall, ToolSpec};
use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use self::edit::{create_edit_tools, create_step_tools};
pub(crate) use self::query::build_context_pack;
use crate::Job;

/// Tools that some role has. Calling one elsewhere is a refusal, not a broken call.
const MUTATING_TOOLS: [&str; 5] = ["write_file", "edit_file", "delete_file", "run_command", "run_subplan"];
const MAX_SUMMARY_CHARS: usize = 120;

pub(crate) enum Output {
    Text(String),
    /// Ends the dialogue with no further request.
    Finish(String),
}

/// The error is a refusal, as a message for the model.
pub(crate) type Outcome = Result<Output, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Safe to run beside other reads.
    Reads,
    /// Stages an edit.
    Edits,
    /// Anything else, which runs alone.
    Acts,
}

type Run = dyn Fn(Job, Map<String, Value>) -> BoxFuture<'static, Outcome> + Send + Sync;

pub(crate) struct Tool {
    spec: ToolSpec,
    effect: Effect,
    run: Box<Run>,
}

impl Tool {
    /// The doc comments on the fields of `A` describe the arguments to the model.
    pub(crate) fn new<A, F>(
        name: &str,
        description: &str,
        effect: Effect,
        run: impl Fn(Job, A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Outcome> + Send + 'static,
    {
        let run = move |job, arguments| match serde_json::from_value(Value::Object(arguments)) {
            Ok(arguments) => run(job, arguments).boxed(),
            Err(error) => std::future::ready(Err(format!("invalid arguments: {error}"))).boxed(),
        };
        let spec = ToolSpec { name: name.into(), description: description.into(), parameters: create_schema::<A>() };
        Self { spec, effect, run: Box::new(run) }
    }

    pub(crate) fn with_schema(mut self, parameters: Value) -> Self {
        self.spec.parameters = parameters;
        self
    }

    pub(crate) fn effect(&self) -> Effect {
        self.effect
    }
}

/// Plain enough for every provider: no references, formats or unions with null.
fn create_schema<A: JsonSchema>() -> Value {
    let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<A>().to_value();
    let properties = schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let mut plain: Map<_, _> = ["description", "items"]
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), property.get(key)?.clone())))
            .collect();
        plain.insert("type".into(), property["type"].get(0).unwrap_or(&property["type"]).clone());
        (name.clone(), Value::Object(plain))
    });
    let required = schema.get("required").cloned().unwrap_or(Value::Array(Vec::new()));
    serde_json::json!({"type": "object", "properties": properties.collect::<Map<_, _>>(), "required": required})
}

pub(crate) struct Toolbox {
    tools: Vec<Tool>,
    /// Why this role changes nothing, or not that.
    limit: &'static str,
}

impl Toolbox {
    /// Reading files and querying the index.
    pub(crate) fn new_read_only(limit: &'static str, numbered_lines: bool) -> Self {
        Self { tools: read::create_tools(numbered_lines).into_iter().chain(query::create_tools()).collect(), limit }
    }

    /// Adds the explore sub-agent and the user's MCP servers. A sub-agent gets neither.
    pub(crate) async fn with_delegation(self, job: &Job) -> Self {
        self.with([explore::create_tool()]).with(job.agent.servers.list_tools(job).await)
    }

    pub(crate) fn with(mut self, tools: impl IntoIterator<Item = Tool>) -> Self {
        self.tools.extend(tools);
        self
    }

    pub(crate) fn list_specs(&self) -> Vec<ToolSpec> {
        self.tools.iter().map(|tool| tool.spec.clone()).collect()
    }

    pub(crate) fn find(&self, call: &ToolCall) -> Result<&Tool, String> {
        self.tools.iter().find(|tool| tool.spec.name == call.name).ok_or_else(|| {
            let names = self.tools.iter().map(|tool| tool.spec.name.as_str()).collect::<Vec<_>>().join(", ");
            match MUTATING_TOOLS.contains(&call.name.as_str()) {
                true => {
                    format!("{} is refused and nothing was changed: {}. Your tools: {names}", call.name, self.limit)
                }
                false => format!("unknown tool `{}`. Your tools: {names}", call.name),
            }
        })
    }

    /// Whether the call is cut off, or names a tool that no role has.
    pub(crate) fn is_broken(&self, call: &ToolCall) -> bool {
        call.arguments.is_none() || self.find(call).is_err() && !MUTATING_TOOLS.contains(&call.name.as_str())
    }

    /// Executes a call and emits its event.
    pub(crate) async fn call(&self, job: &Job, call: &ToolCall) -> Outcome {
        let outcome = match (self.find(call), &call.arguments) {
            (Ok(tool), Some(arguments)) => (tool.run)(job.clone(), arguments.clone()).await,
            (Ok(_), None) => Err("the arguments are invalid or incomplete JSON, so nothing was done. \
                                  If the call was cut off, send it again in smaller pieces"
                .into()),
            (Err(refusal), _) => Err(refusal),
        };
        let refused = outcome.as_ref().err().cloned();
        job.frontend.emit_event(EventKind::ToolUsed {
            tool: call.name.clone(),
            summary: summarize_call(call),
            refused,
        });
        outcome
    }
}

/// What the call is about, in a line.
fn summarize_call(call: &ToolCall) -> String {
    let Some(arguments) = &call.arguments else { return String::new() };
    let preferred =
        ["question", "query", "symbol", "command", "path"].into_iter().filter_map(|name| arguments.get(name));
    let text = preferred.chain(arguments.values()).find_map(Value::as_str).unwrap_or_default();
    text.trim().lines().next().unwrap_or_default().chars().take(MAX_SUMMARY_CHARS).collect()
}
