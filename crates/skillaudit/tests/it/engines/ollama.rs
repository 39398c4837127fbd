//! Ollama drops what does not fit its context, so the context is set and checked.

use serde_json::{Value, json};

use super::llm::{review, scan};
use super::{assert_fails, harmless_skill};
use crate::loopback::{Reply, Server};

/// `read` gives the tokens that it reports for the context that was asked for.
fn ollama(longest: u64, read: fn(u64) -> u64) -> Server {
    Server::start(move |request| {
        let message = json!({"content": review("benign", &[]).to_string()});
        let reply = match request.path.as_str() {
            "/api/show" => json!({"model_info": {"general.architecture": "m", "m.context_length": longest}}),
            "/api/chat" => {
                let read = read(request.json()["options"]["num_ctx"].as_u64().unwrap());
                json!({"message": message, "done_reason": "stop", "prompt_eval_count": read, "eval_count": 50})
            }
            _ => json!({"system_fingerprint": "fp_ollama", "choices": [{"message": {"content": "cut"}}]}),
        };
        Reply::json(200, &reply)
    })
}

fn chats(server: &Server) -> Vec<Value> {
    server.requests().iter().filter(|request| request.path == "/api/chat").map(|request| request.json()).collect()
}

#[test]
fn it_is_sent_the_limits_that_it_obeys_even_when_taken_for_openai() {
    for provider in ["ollama", "openai"] {
        let server = ollama(131_072, |_| 4000);
        assert_eq!(scan(&harmless_skill(), &server, &["tides", "--llm-provider", provider]).status, 0);
        let [chat] = &chats(&server)[..] else { panic!("{provider}") };
        assert_eq!(chat["options"], json!({"num_ctx": 16_384, "num_predict": 8000}));
        assert_eq!(chat["truncate"], false);
    }
}

#[test]
fn a_prompt_that_would_be_cut_or_was_cut_is_a_failure() {
    let args = ["tides", "--llm-provider", "ollama"];
    let small = ollama(2048, |_| 1000);
    assert_fails(&scan(&harmless_skill(), &small, &args), "llm", "holds 2048 tokens");
    assert!(chats(&small).is_empty());
    assert_fails(&scan(&harmless_skill(), &ollama(131_072, |context| context - 1), &args), "llm", "too few");
}
