//! Recent exchanges, in memory, so that a request can refer to earlier ones.

use std::collections::{BTreeMap, VecDeque};

use cairn_protocol::agent::Product;
use parking_lot::Mutex;

const MAX_CONVERSATIONS: usize = 64;
const MAX_EXCHANGES: usize = 8;
const MAX_MESSAGE_BYTES: usize = 4 << 10;

#[derive(Default)]
pub(crate) struct Conversations(Mutex<BTreeMap<u64, VecDeque<String>>>);

impl Conversations {
    /// Returns the id and the transcript of a conversation. A missing or unknown `id` starts a new one.
    pub(crate) fn open_conversation(&self, id: Option<u64>) -> (u64, String) {
        let mut conversations = self.0.lock();
        if let Some((id, exchanges)) = id.and_then(|id| conversations.get_key_value(&id)) {
            return (*id, exchanges.iter().map(String::as_str).collect());
        }
        // Ids start at the current time, so that they do not collide with those of an earlier daemon.
        let get_first_id = || std::time::UNIX_EPOCH.elapsed().map_or(1, |elapsed| elapsed.as_millis() as u64);
        let id = conversations.last_key_value().map_or_else(get_first_id, |(last, _)| last + 1);
        conversations.insert(id, VecDeque::new());
        if conversations.len() > MAX_CONVERSATIONS {
            conversations.pop_first();
        }
        (id, String::new())
    }

    pub(crate) fn record_exchange(&self, id: u64, request: &str, product: &Product) {
        let reply = match product {
            Product::Answer(answer) => answer.text.clone(),
            Product::Plan(drafted) => format!("(drafted this plan)\n{}", drafted.markdown),
            Product::Edit(edit) if edit.run.is_some() => format!("(made an edit) {}", edit.summary),
            Product::Edit(edit) => format!("(proposed an edit, which was not made) {}", edit.summary),
        };
        let [request, reply] = [request, &reply].map(|text| &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)]);
        if let Some(exchanges) = self.0.lock().get_mut(&id) {
            exchanges.push_back(format!("User: {request}\nYou: {reply}\n"));
            exchanges.drain(..exchanges.len().saturating_sub(MAX_EXCHANGES));
        }
    }
}
