//! Maps each `cairn/*` request to the method that handles it.

use cairn_protocol::wire::{Json, to_json};
use cairn_protocol::{
    Error, Request, Result, agent, check, daemon, editor, explore, external_agent, plan, recovery, run,
};
use futures::FutureExt;
use futures::future::BoxFuture;

use crate::Context;

/// A request that this daemon handles.
pub(crate) trait Route: Request {
    fn handle_request(self, context: &Context) -> impl Future<Output = Result<Self::Response>> + Send;
}

/// Implements [`Route`] for each request type and defines [`dispatch_request`]. The methods under `service` belong to
/// [`cairn_service::Session`], and those under `transport` to [`Context`].
macro_rules! routes {
    (service { $($request:ty => $method:ident,)* } transport { $($local_request:ty => $local_method:ident,)* }) => {
        $(impl Route for $request {
            async fn handle_request(self, context: &Context) -> Result<Self::Response> {
                context.create_session().$method(self).await
            }
        })*

        $(impl Route for $local_request {
            async fn handle_request(self, context: &Context) -> Result<Self::Response> {
                context.$local_method(self).await
            }
        })*

        /// Parses `params` now, and handles the request when the returned future is polled.
        pub(crate) fn dispatch_request(context: Context, method: &str, params: &str) -> BoxFuture<'static, Result<Json>> {
            match method {
                $(<$request>::METHOD => handle_json::<$request>(context, params),)*
                $(<$local_request>::METHOD => handle_json::<$local_request>(context, params),)*
                _ => reject_request(format!("this daemon does not know {method}")),
            }
        }
    };
}

routes! {
    service {
        daemon::GetStatus => get_status,
        daemon::BuildIndex => build_index,

        explore::Search => search_code,
        explore::Question => explore_code,
        explore::Callers => find_callers,
        explore::Callees => find_callees,
        explore::Refs => find_references,
        explore::FindPaths => find_paths,
        explore::FindImpact => find_impact,
        explore::GetMap => get_map,
        explore::Show => show_symbol,
        explore::ExportCalls => export_calls,

        check::Check => check_changes,

        plan::OutlinePlan => outline_plan,
        plan::SubmitPlan => submit_plan,
        plan::CheckPlan => check_plan,
        plan::ShowPlan => show_plan,
        plan::ComparePlans => compare_plans,
        plan::ListPlans => list_plans,
        plan::SavePlan => save_plan,
        plan::RejectPlan => reject_plan,

        run::Run => run_plan,
        run::Resume => resume_run,
        run::Retry => retry_step,
        run::Skip => skip_step,
        run::Cancel => cancel_run,
        run::AddScope => add_scope,
        run::Log => list_runs,
        run::DiffOptions => get_diffs,
        run::RevertOptions => revert_steps,
        run::Redo => redo_steps,
        run::Gc => collect_garbage,

        recovery::ListRecoverable => list_recoverable,
        recovery::RecoverySelection => read_recoverable,
        recovery::Recover => recover_files,

        agent::Converse => continue_conversation,
        agent::TestModel => test_model,

        external_agent::FindSecrets => find_secrets,
        external_agent::FindPlan => find_visible_plan,
        external_agent::CurrentStep => get_current_step,
        external_agent::ReadStaged => read_staged_file,
        external_agent::StageEdit => stage_edit,
        external_agent::StageWrite => stage_write,
        external_agent::StageDelete => stage_delete,
        external_agent::FinishStep => finish_step,
    }
    transport {
        daemon::Stop => stop_daemon,
        editor::ReadDocument => read_document,
        editor::WriteDocument => write_document,
        editor::UnsavedFiles => list_unsaved_files,
    }
}

impl Context {
    /// Handles `request` as if this client had sent it, without serializing it.
    pub(crate) async fn request<R: Route + Clone>(&self, request: &R) -> Result<R::Response> {
        request.clone().handle_request(self).await
    }
}

fn handle_json<R: Route>(context: Context, params: &str) -> BoxFuture<'static, Result<Json>> {
    match serde_json::from_str::<R>(params) {
        Ok(request) => async move { Ok(to_json(&request.handle_request(&context).await?)) }.boxed(),
        Err(error) => reject_request(format!("the parameters of {} are wrong: {error}", R::METHOD)),
    }
}

fn reject_request(cause: String) -> BoxFuture<'static, Result<Json>> {
    let hint = "docs/protocol.md lists the messages; after an upgrade, `cairn stop` ends the old daemon";
    std::future::ready(Err(Error::usage(cause).with_hint(hint))).boxed()
}
