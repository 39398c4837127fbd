//! Proves the protocol against a real OpenAI-compatible server. It says nothing about a model's accuracy.

use super::{detail, harmless_skill, section};

#[test]
#[ignore = "needs an OpenAI-compatible server in SKILLAUDIT_TEST_LLM_URL"]
fn a_real_server_gives_a_well_formed_review() {
    let url = std::env::var("SKILLAUDIT_TEST_LLM_URL").expect("SKILLAUDIT_TEST_LLM_URL names a server");
    let model = std::env::var("SKILLAUDIT_TEST_LLM_MODEL").unwrap_or_else(|_| "default".to_owned());
    let limits = ["--llm-reply-tokens", "800", "--engine-timeout", "900"];
    let run =
        harmless_skill().scan(&[&["tides", "--llm", "--llm-url", &url, "--llm-model", &model], &limits[..]].concat());
    let audit = run.json();
    let section = section(&audit, "llm");
    eprintln!("{section:#}");
    assert_eq!(section["status"], "ran");
    assert!(detail(section, "The model's verdict").is_some());
    assert!(detail(section, "Usage").unwrap().starts_with(char::is_numeric), "the server's own count is reported");
}
