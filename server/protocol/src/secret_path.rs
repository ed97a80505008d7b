//! The file names that denote credentials.

use crate::RelPath;

const NAMES: [&str; 12] = [
    ".dev.vars",
    ".git-credentials",
    ".htpasswd",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    "_netrc",
    "credentials",
    "credentials.json",
    "credentials.toml",
    "secrets.toml",
];
const KEY_NAMES: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const EXTENSIONS: [&str; 10] = ["env", "jks", "key", "keystore", "p12", "p8", "pem", "pfx", "ppk", "tfvars"];

impl RelPath {
    /// Whether this names a secret file, such as `.env` or a private key. Those are never sent to a model.
    pub fn is_secret(&self) -> bool {
        let name = self.file_name().to_ascii_lowercase();
        self.as_str().split('/').any(|part| part.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".env")))
            || NAMES.contains(&name.as_str())
            || KEY_NAMES.iter().any(|key| name.starts_with(key) && !name.ends_with(".pub"))
            || name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
    }
}
