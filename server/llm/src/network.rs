//! The proxy and the certificates that a client's environment names. The daemon's own environment has neither.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy, Url};

#[derive(Clone)]
pub(crate) struct NetworkConfig {
    /// The variable's name, and its value, which can contain a password.
    proxy: Option<(&'static str, String)>,
    no_proxy: Option<String>,
    certificate_file: Option<PathBuf>,
    certificate_directories: Option<OsString>,
}

impl NetworkConfig {
    /// Reads the variables that apply to requests to `url`.
    pub fn read(url: &Url, env: impl Fn(&str) -> Option<String>) -> Self {
        let get_variable = |name: &str| env(name).filter(|value| !value.is_empty());
        let for_scheme =
            if url.scheme() == "https" { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
        let mut proxy_names = for_scheme.into_iter().chain(["ALL_PROXY", "all_proxy"]);
        Self {
            proxy: proxy_names.find_map(|name| Some((name, get_variable(name)?))),
            no_proxy: get_variable("NO_PROXY").or_else(|| get_variable("no_proxy")),
            certificate_file: get_variable("SSL_CERT_FILE").map(PathBuf::from),
            certificate_directories: get_variable("SSL_CERT_DIR").map(OsString::from),
        }
    }

    pub fn add_proxy(&self, builder: ClientBuilder) -> Result<ClientBuilder, String> {
        let Some((name, address)) = &self.proxy else { return Ok(builder) };
        let proxy = Proxy::all(address).map_err(|_| format!("{name} is not a valid proxy URL"))?;
        Ok(builder.proxy(proxy.no_proxy(self.no_proxy.as_deref().and_then(NoProxy::from_string))))
    }

    /// If either variable is set, its certificates replace the system's.
    pub fn add_certificates(&self, builder: ClientBuilder) -> Result<ClientBuilder, String> {
        if self.certificate_file.is_none() && self.certificate_directories.is_none() {
            return Ok(builder);
        }
        let load = |file: Option<&Path>, directory: Option<&Path>| {
            rustls_native_certs::load_certs_from_paths(file, directory).certs
        };
        let directories = self.certificate_directories.iter().flat_map(std::env::split_paths);
        let mut encoded = load(self.certificate_file.as_deref(), None);
        encoded.extend(directories.flat_map(|directory| load(None, Some(&directory))));
        let certificates: Vec<_> = encoded.iter().filter_map(|der| Certificate::from_der(der).ok()).collect();
        if certificates.is_empty() {
            return Err("SSL_CERT_FILE and SSL_CERT_DIR name no readable certificate".to_owned());
        }
        Ok(builder.tls_certs_only(certificates))
    }
}
