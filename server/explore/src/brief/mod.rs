//! A cited answer to a question, within a budget.

mod history;
mod layout;
mod trace;

use cairn_index::Snapshot;
pub use cairn_protocol::explore::{Brief, Question};
use cairn_workspace::Settings;

pub use self::history::Commit;
pub(crate) use self::history::History;
use crate::location::LocationBuilder;
use crate::{Error, Explorer, Search};

const CHARS_PER_TOKEN: usize = 4;
const MIN_BUDGET: usize = 20;
/// About what one result takes with its code.
const TOKENS_PER_RESULT: usize = 200;
/// A brief goes into the best files more than a list of results does.
const CROWDING: f32 = 1.0;
/// A result that scores this much less than the best is not worth a reader's time.
const MAX_SCORE_GAP: f32 = 7.0;
const TRACED_RESULTS: usize = 3;

impl Explorer {
    /// Answers with the best locations, their code as far as the budget allows, and the paths that lead to them.
    pub fn explore(&self, snapshot: &Snapshot, question: &Question) -> Result<Brief, Error> {
        let workspace = snapshot.workspace();
        let settings =
            workspace.map(|workspace| Settings::load(workspace.directories())).transpose()?.unwrap_or_default().explore;
        let budget = question.budget.unwrap_or(settings.budget);
        if budget < MIN_BUDGET {
            return Err(Error::SmallBudget { budget, min_budget: MIN_BUDGET });
        }
        let locations = LocationBuilder::new(snapshot);
        let limit = (budget / TOKENS_PER_RESULT).clamp(8, 40);
        let search = Search { query: question.question.clone(), within: question.within.clone(), limit };
        let mut found = self.run(&locations, &search, CROWDING)?;
        let best = found.hits.first().map_or(0.0, |(hit, _)| hit.score);
        found.hits.retain(|(hit, _)| hit.score >= best - MAX_SCORE_GAP);

        let symbols = found.hits.iter().filter_map(|&(_, symbol)| symbol);
        let ends: Vec<_> = symbols.filter(|&id| snapshot.symbol(id).kind.is_callable()).take(TRACED_RESULTS).collect();
        let depth = question.depth.unwrap_or(settings.depth);
        let traces = trace::trace(&locations, &ends, depth);
        let unresolved =
            ends.first().filter(|_| depth > 0).map(|&best| (best, trace::find_unresolved(&locations, best).sites));
        let commits = workspace
            .map(|workspace| self.history.matching(workspace, &found.words, &question.within))
            .unwrap_or_default();
        let room = budget.saturating_mul(CHARS_PER_TOKEN);
        Ok(Brief { notes: found.notes, ..layout::lay_out(&locations, found.hits, traces, unresolved, commits, room) })
    }
}
