//! Tiny models in the published formats, and a hub that serves them. In each, `automobile` means `car` and nothing
//! else means anything.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub type Files = BTreeMap<&'static str, Vec<u8>>;
type Tensor = (String, Vec<usize>, Vec<f32>);

fn embeddings(tokens: &[String], width: usize) -> Vec<f32> {
    let row = |(at, token): (usize, &String)| {
        let is_car = token.ends_with("car") || token.ends_with("automobile");
        let mut rng = fastrand::Rng::with_seed(if is_car { 0 } else { at as u64 + 1 });
        (0..width).map(move |_| rng.f32() - 0.5)
    };
    tokens.iter().enumerate().flat_map(row).collect()
}

fn files(config: Value, tokenizer: Value, tensors: Vec<Tensor>) -> Files {
    let (mut header, mut data) = (json!({}), Vec::new());
    for (name, shape, values) in tensors {
        let start = data.len();
        data.extend(values.into_iter().flat_map(f32::to_le_bytes));
        header[name] = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string().into_bytes();
    Files::from([
        ("config.json", config.to_string().into_bytes()),
        ("tokenizer.json", json!({ "model": tokenizer }).to_string().into_bytes()),
        ("model.safetensors", [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()),
    ])
}

/// A model2vec model with a Unigram tokenizer.
pub fn static_model() -> Files {
    let tokens = ["<unk>", "▁car", "▁automobile", "▁park", "▁cart", "s"].map(String::from);
    let vocabulary: Vec<Value> = tokens.iter().map(|token| json!([token, -9.0])).collect();
    let table = ("embeddings".to_owned(), vec![tokens.len(), 64], embeddings(&tokens, 64));
    files(json!({"model_type": "model2vec"}), json!({"type": "Unigram", "vocab": vocabulary}), vec![table])
}

/// A BERT of one layer with a WordPiece tokenizer, wide enough for its vectors to be reduced.
pub fn bert_model() -> Files {
    const WIDTH: usize = 130;
    let filler = ('a'..='m').flat_map(|one| ('a'..='m').map(move |other| format!("##{one}{other}q")));
    let tokens: Vec<String> = ["[CLS]", "[SEP]", "car", "automobile", "cart", "de", "##bounce"]
        .map(String::from)
        .into_iter()
        .chain(filler)
        .collect();
    let mut tensors =
        vec![("embeddings.word_embeddings.weight".to_owned(), vec![tokens.len(), WIDTH], embeddings(&tokens, WIDTH))];
    let mut add = |name: String, shape: Vec<usize>, value: f32| {
        tensors.push((name, shape.clone(), vec![value; shape.iter().product()]));
    };
    add("embeddings.position_embeddings.weight".to_owned(), vec![8, WIDTH], 0.0);
    add("embeddings.token_type_embeddings.weight".to_owned(), vec![2, WIDTH], 0.0);
    for part in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{part}.LayerNorm.weight"), vec![WIDTH], 1.0);
        add(format!("{part}.LayerNorm.bias"), vec![WIDTH], 0.0);
    }
    let attention =
        ["self.query", "self.key", "self.value", "output.dense"].map(|it| (format!("attention.{it}"), WIDTH, WIDTH));
    for (part, rows, columns) in
        attention.into_iter().chain([("intermediate.dense".into(), 4, WIDTH), ("output.dense".into(), WIDTH, 4)])
    {
        add(format!("encoder.layer.0.{part}.weight"), vec![rows, columns], 0.001);
        add(format!("encoder.layer.0.{part}.bias"), vec![rows], 0.0);
    }
    let config = json!({
        "model_type": "bert", "vocab_size": tokens.len(), "hidden_size": WIDTH, "intermediate_size": 4,
        "num_attention_heads": 2, "num_hidden_layers": 1, "layer_norm_eps": 1e-12,
    });
    let vocabulary: BTreeMap<&String, usize> = tokens.iter().zip(0..).collect();
    files(config, json!({"type": "WordPiece", "continuing_subword_prefix": "##", "vocab": vocabulary}), tensors)
}

pub fn save(files: &Files, directory: &Path) {
    std::fs::create_dir_all(directory).unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(directory.join(name), bytes).unwrap());
}

pub struct Hub {
    pub url: String,
    /// The head of each request.
    pub requests: Arc<Mutex<Vec<String>>>,
}

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// Serves `files` as the model `name`, and refuses everything else.
pub fn hub(name: &'static str, files: Files) -> Hub {
    hub_with_hash(name, files, "")
}

/// It states `config_hash` as the hash of `config.json`.
pub fn hub_with_hash(name: &'static str, files: Files, config_hash: &'static str) -> Hub {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hub = Hub { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
    let requests = hub.requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            let asked =
                |file: &str| ["main", COMMIT].iter().any(|at| head.contains(&format!(" /{name}/resolve/{at}/{file} ")));
            let (status, body) =
                files.iter().find(|(file, _)| asked(file)).map_or((403, &[][..]), |(_, body)| (200, body));
            let hash = if asked("config.json") { config_hash } else { "" };
            let headers = format!("content-length: {}\r\nx-repo-commit: {COMMIT}\r\netag: \"{hash}\"", body.len());
            let body = if head.starts_with("HEAD") { &[] } else { body };
            requests.lock().unwrap().push(head);
            write!(stream, "HTTP/1.1 {status} -\r\n{headers}\r\nconnection: close\r\n\r\n").unwrap();
            stream.write_all(body).unwrap();
        }
    });
    hub
}
