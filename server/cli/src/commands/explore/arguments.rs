//! The arguments of the commands that ask about the code.

use std::num::{NonZeroU32, NonZeroUsize};

use cairn_protocol::explore::{Detail, Search, Subject, Walk};
use clap::{Args, Subcommand, ValueEnum};

const SYMBOL: &str = "name, Type::name, Type.name, FILE::name or FILE:LINE";

#[derive(Subcommand)]
pub enum Command {
    /// Find code by its name, its text or what it does
    #[command(
        after_help = "Examples:\n  cairn search load_config\n  cairn search \"where are failed requests retried\" --in src"
    )]
    Search {
        /// A name, a message or a question
        #[arg(required = true)]
        query: Vec<String>,
        /// Search only this file or directory
        #[arg(long = "in", value_name = "PATH")]
        within: Option<String>,
        /// The most results to list
        #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(Search::default_limit()).expect("not zero"))]
        limit: NonZeroUsize,
    },
    /// Answer a question with a cited brief; needs no language model
    #[command(
        after_help = "Examples:\n  cairn explore \"how is a report exported?\"\n  cairn explore \"retry logic\" --budget 500"
    )]
    Explore {
        /// In any words
        #[arg(required = true)]
        question: Vec<String>,
        /// Search only this file or directory
        #[arg(long = "in", value_name = "PATH")]
        within: Option<String>,
        /// The most tokens to use, at four characters each [default: the explore.budget setting]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<usize>,
        /// How many calls up from a result to follow [default: the explore.depth setting]
        #[arg(long, value_name = "N")]
        depth: Option<u32>,
    },
    /// List the calls of a symbol
    #[command(after_help = "Examples:\n  cairn callers Store::save\n  cairn callers src/store.rs:42 --depth 3")]
    Callers(WalkArguments),
    /// List what a symbol calls
    #[command(after_help = "Examples:\n  cairn callees main --depth 2")]
    Callees(WalkArguments),
    /// List every use and implementation of a symbol
    #[command(after_help = "Examples:\n  cairn refs Order.total")]
    Refs(WalkArguments),
    /// Show how calls lead to a symbol
    #[command(
        allow_missing_positional = true,
        after_help = "Examples:\n  cairn path round_cents\n  cairn path main Store::save"
    )]
    Path {
        /// The symbol to start from [default: the entry points]
        from: Option<String>,
        #[arg(help = SYMBOL)]
        to: String,
    },
    /// Show what a change would reach: users, entry points, tests and likely failures
    #[command(after_help = "Examples:\n  cairn impact Order\n  cairn impact --text APP_DEBUG\n  cairn impact --diff")]
    Impact {
        #[command(flatten)]
        subject: SubjectArguments,
        /// The most layers to follow [default: all]
        #[arg(long, value_name = "N")]
        depth: Option<NonZeroU32>,
    },
    /// Describe the modules, their roles and their dependencies
    #[command(after_help = "Examples:\n  cairn map\n  cairn map src/report --format mermaid")]
    Map {
        /// The directory to describe [default: the workspace]
        path: Option<String>,
        /// How to print the map
        #[arg(long, value_enum, default_value = "text")]
        format: MapFormat,
    },
    /// Print one symbol at a chosen size
    #[command(after_help = "Examples:\n  cairn show Store::save --detail doc")]
    Show {
        #[arg(help = SYMBOL)]
        symbol: String,
        /// How much to print
        #[arg(long, value_enum, default_value = "body")]
        detail: DetailArgument,
    },
    /// Write out the index for other tools
    #[command(subcommand, after_help = "Examples:\n  cairn export calls > calls.jsonl")]
    Export(Export),
    /// Manage the embedding model for search by meaning
    #[command(subcommand, after_help = "Examples:\n  cairn models install")]
    Models(Models),
}

#[derive(Subcommand)]
pub enum Models {
    /// Download and install the model, unless it is there
    #[command(
        after_help = "Examples:\n  cairn models install\n  cairn models install minishlab/potion-base-8M\n  cairn models install ./my-model"
    )]
    Install {
        /// A model2vec or sentence-transformers BERT model [default: the best one that the hub serves]
        #[arg(value_name = "NAME|DIRECTORY")]
        source: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum Export {
    /// Print every resolved call, one JSON line each
    #[command(after_help = "Examples:\n  cairn export calls > calls.jsonl")]
    Calls,
}

#[derive(Args)]
pub struct WalkArguments {
    #[arg(help = SYMBOL)]
    symbol: String,
    /// How many levels to follow
    #[arg(long, value_name = "N", default_value = "1")]
    depth: NonZeroU32,
}

impl From<WalkArguments> for Walk {
    fn from(arguments: WalkArguments) -> Self {
        Self { symbol: arguments.symbol, depth: arguments.depth.get() }
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct SubjectArguments {
    #[arg(help = SYMBOL)]
    symbol: Option<String>,
    /// A config key or other string, wherever it is written
    #[arg(long, value_name = "STRING", allow_hyphen_values = true)]
    text: Option<String>,
    /// Whatever differs from the last commit
    #[arg(long)]
    diff: bool,
}

impl From<SubjectArguments> for Subject {
    fn from(arguments: SubjectArguments) -> Self {
        arguments.symbol.map(Self::Symbol).or(arguments.text.map(Self::Text)).unwrap_or(Self::Diff)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum MapFormat {
    Text,
    Mermaid,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DetailArgument {
    Name,
    Signature,
    Doc,
    Body,
}

impl From<DetailArgument> for Detail {
    fn from(detail: DetailArgument) -> Self {
        match detail {
            DetailArgument::Name => Self::Name,
            DetailArgument::Signature => Self::Signature,
            DetailArgument::Doc => Self::Doc,
            DetailArgument::Body => Self::Body,
        }
    }
}
