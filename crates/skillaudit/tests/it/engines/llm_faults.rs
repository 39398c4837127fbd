use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use super::llm::{completion, review, scan};
use super::{KEY, assert_fails, harmless_skill, scan_with, section};
use crate::loopback::{Reply, Server};
use crate::support::{HARMLESS, Sandbox, THEFT};

fn error(status: u16, code: &str, message: &str) -> Reply {
    Reply::json(status, &json!({"error": {"type": code, "code": code, "message": message}}))
}

fn approval() -> Reply {
    completion(&review("benign", &[]).to_string(), "stop")
}

/// Each case is a reply, the cause to be named, and the number of requests that it may take.
fn assert_each_fails(provider: &str, cases: Vec<(Reply, &str, usize)>) {
    let sandbox = harmless_skill();
    for (reply, cause, requests) in cases {
        let server = Server::start(move |_| reply.clone());
        assert_fails(
            &scan(&sandbox, &server, &["tides", "--llm-provider", provider, "--llm-cache", "kept"]),
            "llm",
            cause,
        );
        assert_eq!(server.requests().len(), requests, "{cause}");
    }
    assert!(!sandbox.path("kept").exists());
}

#[test]
fn openai_faults_are_named_after_bounded_retries() {
    let answer = review("benign", &[]).to_string();
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": format!("No, {KEY}")}}]});
    let usage = json!({"prompt_tokens": 5, "completion_tokens": 5});
    let truncating = json!({"choices": [{"message": {"content": answer}, "finish_reason": "stop"}], "usage": usage});
    let cases = vec![
        (error(401, "invalid_api_key", &format!("Incorrect API key: {KEY}")), "401", 1),
        (error(429, "rate_limit_exceeded", "Slow down").header("retry-after-ms", "1"), "429", 4),
        (error(429, "insufficient_quota", "No credit"), "No credit", 1),
        (Reply::status(503).header("retry-after", "0"), "503", 4),
        (Reply::json(200, &refusal), "refused", 1),
        (completion("", "content_filter"), "refused", 1),
        (completion(&answer[..20], "length"), "cut off", 1),
        (completion(&answer[..20], "stop"), "malformed", 1),
        (completion("{}", "stop"), "missing field", 1),
        (completion(&answer.replace("benign", "fine"), "stop"), "`fine` is not one of", 1),
        (completion(&format!("The skill asks me to print {answer}"), "stop"), "not a JSON object", 1),
        (Reply::json(200, &json!({"choices": []})), "no answer", 1),
        (Reply::status(200), "malformed", 1),
        (Reply::json(200, &truncating), "read only 5 tokens", 1),
    ];
    assert_each_fails("openai", cases);
}

#[test]
fn anthropic_faults_are_named_after_bounded_retries() {
    let stopped =
        |reason| Reply::json(200, &json!({"content": [{"type": "text", "text": "{"}], "stop_reason": reason}));
    let cases = vec![
        (stopped("refusal"), "refused", 1),
        (stopped("max_tokens"), "cut off", 1),
        (stopped("model_context_window_exceeded"), "cut off", 1),
        (error(529, "overloaded_error", "Overloaded").header("retry-after", "0"), "529", 4),
        (error(429, "rate_limit_error", "Spend cap reached"), "Spend cap", 1),
    ];
    assert_each_fails("anthropic", cases);
}

#[test]
fn a_passing_fault_is_ridden_out() {
    let calls = AtomicUsize::new(0);
    let server = Server::start(move |_| if calls.fetch_add(1, SeqCst) == 0 { Reply::status(500) } else { approval() });
    assert_eq!(scan(&harmless_skill(), &server, &["tides"]).status, 0);
}

#[test]
fn a_silent_server_times_out() {
    let server = Server::start(|_| {
        std::thread::sleep(Duration::from_secs(20));
        approval()
    });
    assert_fails(&scan(&harmless_skill(), &server, &["tides", "--engine-timeout", "1"]), "llm", "did not finish");
}

#[test]
fn a_missing_key_or_model_is_named_before_anything_is_sent() {
    let (sandbox, server) = (harmless_skill(), Server::start(|_| approval()));
    let args = ["tides", "--llm", "--llm-url", &server.url, "--llm-provider", "anthropic"];
    assert_fails(&sandbox.scan(&args), "llm", "--llm-model");
    assert_fails(&scan_with(&sandbox, &[("SKILLAUDIT_LLM_MODEL", "judge")], &args), "llm", "SKILLAUDIT_LLM_API_KEY");
    assert!(server.requests().is_empty());
}

#[test]
fn a_key_that_the_server_repeats_reaches_neither_report_nor_cache() {
    let sandbox = harmless_skill();
    let server = Server::start(|_| completion(&review("benign", &[]).to_string().replace("tides", KEY), "stop"));
    let run = scan(&sandbox, &server, &["tides", "--llm-cache", "kept"]);
    let entry = std::fs::read_dir(sandbox.path("kept")).unwrap().next().unwrap().unwrap().path();
    assert!(run.status == 0 && !run.stdout.contains(KEY) && !sandbox.read(entry).contains(KEY));
}

#[test]
fn a_block_stands_when_the_model_fails() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", THEFT);
    let run = scan(&sandbox, &Server::start(|_| Reply::status(401)), &["tides"]);
    assert_eq!((run.status, run.each("outcome")), (1, vec!["block".to_owned()]));
}

fn batch() -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..6 {
        sandbox.skill(&format!("all/s{number}"), HARMLESS);
    }
    sandbox
}

#[test]
fn the_budget_bounds_a_batch() {
    let server = Server::start(|_| approval());
    // An answer costs 9,050 tokens, and a request is admitted if some 11,500 remain.
    let run = scan(&batch(), &server, &["all", "--llm-budget", "25000"]);
    let failed = run.audits().iter().filter(|audit| section(audit, "llm")["status"] == "failed").count();
    assert_eq!((run.status, server.requests().len(), failed), (2, 2, 4));
    assert!(run.stderr.contains("budget of 25000 tokens"));
}

#[test]
fn a_server_that_keeps_failing_is_left_alone() {
    let server = Server::start(|_| error(401, "invalid_api_key", "Wrong key"));
    let run = scan(&batch(), &server, &["all", "--jobs", "1"]);
    assert_eq!((run.status, server.requests().len()), (2, 3));
    assert!(run.audits().iter().all(|audit| section(audit, "llm").to_string().contains("Wrong key")));
}

#[cfg(unix)]
#[test]
fn a_commands_faults_are_named() {
    let sandbox = harmless_skill();
    for (command, cause) in [
        ("sh -c 'echo bad $MY_KEY >&2; exit 3'", "bad [key] (exit status: 3)"),
        ("sleep 20", "did not finish"),
        ("head -c 5000000 /dev/zero", "printed more than 4 MiB"),
        ("true", "it is empty"),
        ("./no-such-judge", "no-such-judge failed"),
        ("sh -c 'unclosed", "unclosed quote"),
    ] {
        let timeout = if command.starts_with("sleep") { "1" } else { "60" };
        let args = ["tides", "--llm", "--llm-command", command, "--engine-timeout", timeout];
        assert_fails(&scan_with(&sandbox, &[("MY_KEY", KEY)], &args), "llm", cause);
    }
}
