//! The `cairn` binary.

mod languages;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cairn_language_api::register_languages(languages::LANGUAGES);
    cairn_cli::main(&cairn_cli::EditorClients {
        built_from: concat!(env!("CARGO_MANIFEST_DIR"), "/editor-clients"),
        helix_configuration: include_str!("../editor-clients/helix/languages.toml"),
    })
}
