//! Decides whether a request is answered, edited directly or planned. Rules decide it, so it costs no model request.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use cairn_index::Snapshot;
use cairn_language_api::LanguageId;
pub use cairn_protocol::agent::Mode;
use regex::Regex;

/// A change to this many files, or of this many steps, needs a plan.
pub(crate) const PLAN_FILES: usize = 3;
pub(crate) const PLAN_STEPS: usize = 5;
/// Each word costs a look into the index, and what follows this many is usually pasted text.
const MAX_WORDS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Answer,
    /// A `bounded` edit becomes a plan if it grows.
    Edit {
        bounded: bool,
    },
    Plan,
}

#[derive(Clone, Debug)]
pub struct Triage {
    pub route: Route,
    pub reason: String,
}

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(concat!("(?ix)", $pattern)).unwrap());)*
    };
}

patterns! {
    SKIP_PLAN = r"\bjust\sdo\sit\b | \b(no|without\sa|skip\sthe|don't(\smake\sa)?)\splan\b | 直接(做|改|干) | (不用|不要|无需|跳过)(做|写)?(计划|规划)";
    ASKS_PLAN = r"^(please\s)?plan\b | \b(make|draft|write|create|need|want|with|show|give)(\sme)?\sa\splan\b | \bplan\s(it|this|first)\b
        | (制定|做|写|给|出|列)(一?个|一份)?(计划|方案) | 规划";
    POLITE_ORDER = r"^(please\s)?(can|could|would|will)\syou\s | ^(你?能|可以|请)(不能)?(帮|把|将)";
    QUESTION = r"^(please\s|(can|could|would)\syou\s)?(what|where|which|who|why|how|does|is|are|explain|describe|summari[sz]e|tell\sme)\b
        | ^请?(解释|说明|介绍|为什么|怎么|如何|什么|哪|谁)";
    QUESTION_END = r"([?？吗呢]|在哪里?|是什么)$";
    IRREVERSIBLE = r"(^|[,;.]\s|\b(and|then|please)\s)(publish|deploy|migrate|force.push|push\s(it|them|this|to|the\s(branch|tag|changes)))\b
        | \b(git\spush|(npm|cargo)\spublish|rm\s-r|drop\s(the\s)?(\w+\s)?(table|database|column)|run\s(the\s)?migrations?)\b
        | \b(delete|remove)\s(the\s)?(\w+\s)?((files?|directories?|director(y|ies))\b|`?[\w.-]*/[\w./-]+)
        | 发布到|部署到|推送到|迁移数据|删除.{0,12}(文件|目录|数据库)";
    DELETED_NAME = r"\b(delete|remove)\s(the\s)?(\w+\s)?`?(?<name>[\w-]+(\.[\w-]+)*\.(?<extension>\w+))";
    BROAD = r"\b(refactor|redesign|restructure|reorgani[sz]e|everywhere|throughout|across|(all|every)\s(the\s|its\s)?(callers?|files?|modules?|uses|usages?))\b
        | 重构|所有(文件|调用|模块)|整个项目";
    REACHES_USERS = r"\b(rename|move|signature|parameters?|arguments?|return\stype|delete|remove)\b | 重命名|改名|参数|签名|删除";
    SMALL = r"\b(typo|spelling|misspel\w+|comment|docstring|one.line(r)?)\b | 错别字|拼写|注释";
    STEP_BREAK = r"\n\s*([-*+]|\d+[.)、])\s* | \s\(?\d[.)]\s | [;；] | \b(then|afterwards|finally)\b | 然后|接着|最后";
    WORD = r"(?-u:[\w/@-]+(?:(?:::|\.)\w+)*)";
    SAID_TO_BE_CODE = r"^(`|\(|\s(function|method|struct|class|constant|enum|type|函数|方法))";
}

/// May resolve names, and so block.
pub fn triage(request: &str, mode: Mode, snapshot: &Snapshot) -> Triage {
    let request = request.trim();
    let create_triage = |route, reason: &str| Triage { route, reason: reason.to_owned() };
    let is_question = QUESTION.is_match(request) || QUESTION_END.is_match(request) && !POLITE_ORDER.is_match(request);
    let skips_plan = mode == Mode::NoPlan || SKIP_PLAN.is_match(request);
    match mode {
        Mode::Ask => create_triage(Route::Answer, "you asked for an answer"),
        Mode::Plan => create_triage(Route::Plan, "you asked for a plan"),
        _ if !skips_plan && !QUESTION.is_match(request) && ASKS_PLAN.is_match(request) => {
            create_triage(Route::Plan, "you asked for a plan")
        }
        _ if !skips_plan && is_question => create_triage(Route::Answer, "it is a question"),
        _ if IRREVERSIBLE.is_match(request) || deletes_file(request) => {
            create_triage(Route::Plan, "it deletes files or cannot be undone")
        }
        _ if skips_plan => create_triage(Route::Edit { bounded: false }, "you asked to skip the plan"),
        _ => triage_by_size(request, snapshot),
    }
}

/// Returns `true` if `request` deletes a dotted name that is a file, unlike `console.log`.
fn deletes_file(request: &str) -> bool {
    DELETED_NAME.captures_iter(request).any(|captures| {
        LanguageId::of_path(&captures["name"]).is_some()
            || matches!(&captures["extension"], "json" | "md" | "txt" | "toml")
    })
}

fn triage_by_size(request: &str, snapshot: &Snapshot) -> Triage {
    let steps = STEP_BREAK.split(request).filter(|part| part.contains(char::is_alphabetic)).count();
    let files = find_affected_files(request, snapshot).len();
    let edit = Route::Edit { bounded: true };
    let (route, reason) = match files {
        PLAN_FILES.. => (Route::Plan, format!("it reaches {files} files")),
        _ if steps >= PLAN_STEPS => (Route::Plan, format!("it has {steps} steps")),
        _ if BROAD.is_match(request) => (Route::Plan, "it sounds like a change in many places".into()),
        0 if SMALL.is_match(request) => (edit, "it is a small change of wording".into()),
        0 => (Route::Plan, "it names no file or symbol, so its size is in doubt".into()),
        1 => (edit, "it is a small change to one file".into()),
        _ => (edit, "it is a small change to two files".into()),
    };
    Triage { route, reason }
}

/// The files that the request names, those of the symbols that it names, and their users if those must follow.
fn find_affected_files(request: &str, snapshot: &Snapshot) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    let mut implied = BTreeSet::new();
    let follows_users = REACHES_USERS.is_match(request);
    for word_match in WORD.find_iter(request).take(MAX_WORDS) {
        let word = word_match.as_str();
        let is_file = |path: &str| {
            path.strip_suffix(word).is_some_and(|directory| directory.is_empty() || directory.ends_with('/'))
        };
        let is_code = word.contains(['_', ':', '.']) || word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
        let file = word.contains('.').then(|| snapshot.files().find(|(_, file)| is_file(file.path.as_str()))).flatten();
        if let Some((_, file)) = file {
            named.insert(file.path.to_string());
        } else if word.contains('/') && word.contains('.') {
            named.insert(word.to_owned());
        } else if is_code
            || SAID_TO_BE_CODE.is_match(&request[word_match.end()..])
            || follows_users && request[word_match.end()..].starts_with(" to ")
        {
            for symbol in snapshot.lookup_all(word).unwrap_or_default() {
                let users = if follows_users { snapshot.uses_of(&[symbol]).sites } else { Vec::new() };
                let files = users.iter().map(|site| site.file).chain([symbol.file]);
                implied.extend(files.map(|file| snapshot.file(file).path.to_string()));
            }
        }
    }
    // "In a.rs, call `helper`" changes a.rs, not the helper's file.
    if named.is_empty() || follows_users {
        named.append(&mut implied);
    }
    named
}
