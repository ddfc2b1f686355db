//! Downloads a model's files from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use ureq::Agent;
use ureq::tls::{Certificate, TlsConfig};

use super::DownloadProgress;
use super::bert::{self, CONFIG, LARGEST_FILE, LENGTH, POOLING, TOKENIZER, WEIGHTS};
use crate::model::{Error, Result};
use crate::os::files;
use crate::text::gate::Gate;

const HUB: &str = "https://huggingface.co";
const TO_CONNECT: Duration = Duration::from_secs(30);
/// A mirror may fetch a whole file before it sends any of it.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// Writes the files of the model `name` into `folder`.
pub fn download(name: &str, folder: &Path, progress: &dyn Fn(DownloadProgress)) -> Result<()> {
    let endpoint = env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty()).unwrap_or_else(|| HUB.to_owned());
    let agent = agent();
    for file in [CONFIG, POOLING, LENGTH, TOKENIZER, WEIGHTS] {
        let url = format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/'));
        match agent.get(&url).call() {
            Ok(response) => {
                let total = response.body().content_length();
                let body = response.into_body().into_with_config().limit(LARGEST_FILE).reader();
                save(&url, body, &folder.join(file), |bytes| {
                    progress(DownloadProgress { file, bytes, total })
                })?;
            }
            Err(ureq::Error::StatusCode(403 | 404)) if [POOLING, LENGTH].contains(&file) => {}
            Err(cause @ ureq::Error::StatusCode(401 | 403 | 404)) => {
                return Err(failed(&url, cause)
                    .with_hint(format!("check the name; the model must be public and have a {file}")));
            }
            Err(cause) => return Err(failed(&url, cause)),
        }
        // Refuse a model that is not BERT before downloading its weights.
        if file == CONFIG {
            bert::read_config(folder)?;
        }
    }
    Ok(())
}

/// Takes its proxy from the environment, and its root certificates from the system or `SSL_CERT_FILE`.
fn agent() -> Agent {
    let roots = rustls_native_certs::load_native_certs().certs;
    // ring's successor, AWS-LC, is a large C build, and a public model needs no post-quantum encryption.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into());
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("stacklore/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(TO_CONNECT))
        .timeout_per_read(Some(LONGEST_SILENCE))
        .build()
        .new_agent()
}

fn save(url: &str, mut body: impl Read, path: &Path, progress: impl Fn(u64)) -> Result<()> {
    let unwritten = |cause| Error::io("write", path, &cause);
    let mut file = files::open_private(path, fs::OpenOptions::new().write(true)).map_err(unwritten)?;
    let (mut piece, mut bytes) = (Vec::new(), 0);
    loop {
        piece.clear();
        if body.by_ref().take(files::MIB).read_to_end(&mut piece).map_err(|cause| failed(url, cause))? == 0 {
            return file.sync_all().map_err(unwritten);
        }
        file.write_all(&piece).map_err(unwritten)?;
        bytes += piece.len() as u64;
        progress(bytes);
    }
}

fn failed(url: &str, cause: impl Display) -> Error {
    // A mirror's URL may contain a password.
    Error::new(Gate::Redact.text(&format!("cannot download {url}: {cause}"))).with_hint(
        "check the network, HF_ENDPOINT, HTTPS_PROXY and SSL_CERT_FILE and try again, or give a model's folder",
    )
}
