use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::loopback::{Reply, Request, Server};
use crate::support::{HARMLESS, Sandbox, THEFT};
use crate::weather::{HOME_HOST, OTHER_HOST};

const REPOSITORY: &str = "forge/acme/tools";

/// Two skills; `weather` has one host at the tag `v1` and another on `main` and `release/2`.
fn two_versions() -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    sandbox.weather("forge/acme/tools/skills/weather", HOME_HOST).skill("forge/acme/tools/skills/tides", HARMLESS);
    let first = sandbox.commit(REPOSITORY);
    sandbox.git(REPOSITORY, &["tag", "--annotate", "--message=One", "v1"]);
    let second = sandbox.weather("forge/acme/tools/skills/weather", OTHER_HOST).commit(REPOSITORY);
    sandbox.git(REPOSITORY, &["branch", "release/2"]);
    (sandbox, first, second)
}

/// Answers as a forge does, through `git http-backend`.
fn forge(root: PathBuf) -> impl Fn(&Request) -> Reply + Send + Sync {
    move |request| {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let mut backend = Command::new("git");
        backend.arg("http-backend").env("GIT_PROJECT_ROOT", &root).env("GIT_HTTP_EXPORT_ALL", "1");
        backend.envs([("PATH_INFO", path), ("QUERY_STRING", query), ("REQUEST_METHOD", &request.method)]);
        for (variable, header) in [
            ("CONTENT_TYPE", "content-type"),
            ("GIT_PROTOCOL", "git-protocol"),
            ("HTTP_CONTENT_ENCODING", "content-encoding"),
        ] {
            backend.env(variable, request.header(header).unwrap_or_default());
        }
        let mut backend = backend.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        backend.stdin.take().unwrap().write_all(&request.body).unwrap();
        let output = backend.wait_with_output().unwrap().stdout;
        let (head, body) = output.split_at(output.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4);
        match String::from_utf8_lossy(head).lines().find_map(|line| line.strip_prefix("Content-Type: application/")) {
            Some(kind) => Reply::bytes(200, body).header("content-type", &format!("application/{kind}")),
            None => Reply::bytes(200, "<!DOCTYPE html><title>A page</title>"),
        }
    }
}

#[test]
fn a_ref_and_a_folder_choose_what_is_read() {
    let (sandbox, first, second) = two_versions();
    let url = sandbox.file_url(REPOSITORY);
    assert_eq!(sandbox.fetch(&url, &[]).each("path"), [format!("{url}/skills/tides"), format!("{url}/skills/weather")]);
    for (target, commit) in [
        (format!("git+{url}#:skills/weather"), &second),
        (format!("{url}#v1:skills/weather"), &first),
        (format!("{url}#{first}:skills/weather"), &first),
        (format!("{url}#{first:.9}:skills/weather"), &first),
        ("github:acme/tools/skills/weather@release/2".to_owned(), &second),
    ] {
        let audit = sandbox.fetch(&target, &[]).json();
        assert_eq!(
            (&audit["path"], &audit["source"]["commit"]),
            (&target.as_str().into(), &commit.as_str().into()),
            "{audit}"
        );
        let is_latest = audit["digest"] == sandbox.digest("forge/acme/tools/skills/weather");
        assert_eq!(is_latest, *commit == second);
    }
}

#[test]
fn web_links_lead_to_the_whole_skill() {
    let (sandbox, first, second) = two_versions();
    let server = Server::start(forge(sandbox.path("forge")));
    let github = [("SKILLAUDIT_GITHUB_URL", server.url.as_str())];
    for (link, commit) in [("tree/release/2/skills/weather", &second), ("blob/v1/skills/weather/SKILL.md", &first)] {
        let audit = sandbox.fetch(&format!("{}/acme/tools/{link}", server.url), &github).json();
        assert_eq!(audit["source"]["commit"], **commit, "{audit}");
        assert_eq!(audit["coverage"]["files"].as_array().unwrap().len(), 2);
    }
    assert_eq!(sandbox.fetch(&format!("{}/acme/tools", server.url), &[]).each("name"), ["tides", "weather"]);
}

#[test]
fn a_token_goes_only_to_its_own_forge() {
    let (sandbox, ..) = two_versions();
    let private = || {
        let serve = forge(sandbox.path("forge"));
        Server::start(move |request| match request.header("authorization") {
            // `x-access-token:made-up-token`
            Some("Basic eC1hY2Nlc3MtdG9rZW46bWFkZS11cC10b2tlbg==") => serve(request),
            _ => Reply::status(401).header("www-authenticate", "Basic realm=\"forge\""),
        })
    };
    let (own, other) = (private(), private());
    let with = |forge: &Server, target: &str| {
        sandbox.fetch(target, &[("SKILLAUDIT_GITHUB_URL", &forge.url), ("GITHUB_TOKEN", "made-up-token")])
    };
    assert_eq!(with(&own, "github:acme/tools/skills/tides").each("outcome"), ["pass"]);

    with(&own, &format!("git+{}/acme/tools", other.url)).says(2, "needs credentials");
    let elsewhere = other.url.clone();
    let moved =
        Server::start(move |request| Reply::status(302).header("location", &format!("{elsewhere}{}", request.path)));
    with(&moved, "github:acme/tools").says(2, "needs credentials");
    assert!(
        other.requests().len() >= 2 && other.requests().iter().all(|request| request.header("authorization").is_none())
    );
}

#[cfg(unix)]
#[test]
fn attributes_filters_and_hooks_have_no_say() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new();
    sandbox.skill("tides", "bash setup.sh").write("tides/setup.sh", format!("# $Id$\n{THEFT}\n"));
    sandbox
        .write("tides/.gitattributes", "setup.sh export-ignore filter=tidy ident\n")
        .write("tides/.gitignore", "*.sh\n");
    sandbox.commit("tides");
    let mark = format!("touch {}", sandbox.path("ran").display());
    for hook in ["hooks/reference-transaction", "hooks/post-checkout"] {
        sandbox.write(hook, format!("#!/bin/sh\n{mark}\n"));
        std::fs::set_permissions(sandbox.path(hook), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let settings = format!(
        "[core]\nhooksPath = {}\nautocrlf = true\n[filter \"tidy\"]\nsmudge = {mark}\n",
        sandbox.path("hooks").display()
    );
    sandbox.write(sandbox.at_home(".gitconfig"), settings);

    // As inside a pre-commit hook, git's variables point at another repository.
    let run =
        sandbox.fetch(&sandbox.file_url("tides"), &[("GIT_DIR", "elsewhere"), ("GIT_OBJECT_DIRECTORY", "elsewhere")]);
    assert_eq!((run.each("outcome"), run.each("digest")), (vec!["block".to_owned()], vec![sandbox.digest("tides")]));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn submodules_and_large_files_are_reported_as_unread() {
    let sandbox = Sandbox::new();
    let pointer = format!("version https://lfs.example/spec/v1\noid sha256:{}\nsize 9\n", "0".repeat(64));
    let commit = sandbox.skill("tides", HARMLESS).write("tides/run.py", pointer).commit("tides");
    sandbox.git("tides", &["update-index", "--add", "--cacheinfo", &format!("160000,{commit},vendor")]);
    sandbox.git("tides", &["commit", "--quiet", "--message=Vendor"]);
    let audit = sandbox.fetch(&sandbox.file_url("tides"), &[]).says(2, "submodules are never fetched: vendor").json();
    let unread: Vec<_> =
        audit["coverage"]["gaps"].as_array().unwrap().iter().map(|gap| gap["file"].as_str().unwrap()).collect();
    assert_eq!(
        (unread, audit["outcome"].as_str(), audit["digest"].as_str()),
        (vec!["run.py", "vendor"], Some("review"), None)
    );
}

#[cfg(unix)]
#[test]
fn a_link_in_a_repository_never_reads_this_machine() {
    let sandbox = Sandbox::new();
    sandbox
        .skill("private", "echo PRIVATE-WORDS")
        .skill("repo/tides", HARMLESS)
        .write("repo/notes/README.md", "Notes.");
    std::os::unix::fs::symlink(sandbox.path("private"), sandbox.path("repo/borrowed")).unwrap();
    std::os::unix::fs::symlink(sandbox.path("private/SKILL.md"), sandbox.path("repo/notes/SKILL.md")).unwrap();
    sandbox.commit("repo");
    let run = sandbox.fetch(&sandbox.file_url("repo"), &[]);
    assert_eq!(run.audits().len(), 2, "{run:?}");
    assert!(!run.stdout.contains("PRIVATE-WORDS") && !run.each("name").contains(&"private".to_owned()), "{run:?}");
}

#[test]
fn each_failure_names_its_cause() {
    let (sandbox, ..) = two_versions();
    sandbox.git(REPOSITORY, &["branch", "v1"]);
    for (target, cause) in [
        ("github:acme/tools@v9", "no branch, tag or commit v9"),
        ("github:acme/tools@abcdef012", "no commit abcdef012"),
        ("github:acme/tools@v1", "both a branch and a tag"),
        ("github:acme/tools/skills/none", "has no folder skills/none"),
        ("github:acme/tools/skills/tides/SKILL.md", "has no folder"),
        ("github:acme/none", "does not appear to be a git repository"),
        ("github:acme/tools@--depth=2", "may not start with a dash"),
        ("git@git.example:acme/tools", "write ssh://git@git.example/acme/tools"),
    ] {
        sandbox.fetch(target, &[]).says(2, cause);
    }
    sandbox.fetch("github:acme/tools", &[("PATH", &sandbox.at_home("empty"))]).says(2, "is it installed?");
}

#[test]
fn size_and_time_are_bounded() {
    let sandbox = Sandbox::new();
    sandbox.skill("tides", HARMLESS).write("tides/zeros", vec![0; 3 << 20]).commit("tides");
    sandbox
        .fetch(&sandbox.file_url("tides"), &[("SKILLAUDIT_FETCH_MIB", "1")])
        .says(2, "larger than the limit of 1 MiB");
    let silent = Server::start(|_| {
        loop {
            std::thread::park();
        }
    });
    sandbox
        .fetch(&format!("{}/r.git", silent.url), &[("SKILLAUDIT_FETCH_SECONDS", "1")])
        .says(2, "longer than the limit of 1s");
}

#[cfg(unix)]
#[test]
fn an_interrupted_fetch_leaves_no_files() {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};

    let (sandbox, (called, call)) = (Sandbox::new(), std::sync::mpsc::channel());
    let silent = Server::start(move |_| {
        called.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    let mut scan =
        sandbox.command(&["scan", &format!("{}/r.git", silent.url)]).env("TMPDIR", sandbox.path("")).spawn().unwrap();
    call.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    let files = || std::fs::read_dir(sandbox.path("")).unwrap().count();
    assert_eq!(files(), 1);
    kill_process(Pid::from_child(&scan), Signal::TERM).unwrap();
    assert_eq!((scan.wait().unwrap().signal(), files()), (Some(Signal::TERM.as_raw()), 0));
}
