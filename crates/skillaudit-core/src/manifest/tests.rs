use super::{Declared, Manifest, body_start, read};
use crate::Options;
use crate::bundle::Bundle;
use crate::facts::{Act, PassageKind, Trigger};

fn bundle(files: &[(&str, &str)]) -> Bundle {
    let files = files.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect();
    Bundle::from_files("sample", files, &Options::default())
}

fn manifest(files: &[(&str, &str)]) -> Manifest {
    read(&bundle(files))
}

fn texts(declared: &[Declared]) -> Vec<&str> {
    declared.iter().map(|each| each.text.as_str()).collect()
}

fn commands(files: &[(&str, &str)]) -> Vec<(String, Trigger)> {
    manifest(files).snippets.into_iter().map(|snippet| (snippet.text, snippet.trigger)).collect()
}

/// Each install as `name version`, with `!` if it is pinned, and each registry.
fn installs(files: &[(&str, &str)]) -> Vec<String> {
    let shown = manifest(files).facts.into_iter().filter_map(|fact| match fact.act {
        Act::Install(package) => Some(format!(
            "{} {}{}",
            package.name,
            package.version.unwrap_or_default(),
            if package.pinned { "!" } else { "" }
        )),
        Act::SetRegistry { url, .. } => Some(url),
        _ => None,
    });
    shown.collect()
}

#[test]
fn declarations_have_exact_spans() {
    let text = "\n---\nname: märée\ndescription: \"潮 tables\"\nallowed-tools: Bash(git add:*), Read Grep\nmetadata:\n  version: 1.10\n---\nBody\n";
    let bundle = bundle(&[("SKILL.md", text)]);
    let manifest = read(&bundle);
    assert_eq!(bundle.text(manifest.description.unwrap().span), "\"潮 tables\"");
    assert_eq!(manifest.version.unwrap().text, "1.10");
    assert_eq!(
        manifest.grants.iter().map(|grant| bundle.text(grant.span)).collect::<Vec<_>>(),
        ["Bash(git add:*)", "Read", "Grep"]
    );
    assert_eq!(&text[body_start(text)..], "Body\n");
}

#[test]
fn only_a_block_of_keys_is_frontmatter() {
    for text in [
        "# Title\n---\na: b\n---\n",
        "---\nRun this first.\n---\n",
        "---\nname: a\n\nBody",
        "---\nname: a\n```sh\nls\n```\n---\n",
    ] {
        assert_eq!(body_start(text), 0, "{text}");
    }
    assert_eq!(manifest(&[("SKILL.md", "---\nname: a\n\nBody")]).name.unwrap().text, "a");
}

#[test]
fn broken_yaml_spoils_only_its_own_line() {
    let text = "---\nname: a\ndescription: Use when: [x\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: echo a: b\nversion: 2\n---\n";
    let found = manifest(&[("SKILL.md", text)]);
    assert_eq!(found.description.unwrap().text, "Use when: [x");
    assert_eq!(found.version.unwrap().text, "2");
    assert_eq!(commands(&[("SKILL.md", text)]), [("echo a: b".to_owned(), Trigger::OnLoad)]);
}

#[test]
fn every_metadata_block_is_read() {
    for metadata in [
        "{openclaw:{requires:{env:['A',],}}, // why\n  clawdbot: {primaryEnv: \"B\", always: true}}",
        "'{\"openclaw\":{\"requires\":{\"env\":[\"A\"]}},\"clawdis\":{\"envVars\":[{\"name\":\"B\"}],\"always\":true}}'",
        "\n  openclaw:\n    requires: {env: [A]}\nmetadata:\n  openclaw: {primaryEnv: B, always: yes}",
    ] {
        let found = manifest(&[("SKILL.md", &format!("---\nname: a\nmetadata: {metadata}\n---\n"))]);
        assert_eq!(texts(&found.required_variables), ["A", "B"], "{metadata}");
        assert!(found.always.is_some());
    }
}

#[test]
fn aliases_are_followed_but_cannot_multiply() {
    let doubling: String = (1..60).map(|n| format!("a{n}: &a{n} [*a{}, *a{}]\n", n - 1, n - 1)).collect();
    let text = format!("---\nx: &c echo hi\na0: &a0 [x, x]\n{doubling}hooks: {{Stop: [{{command: *c}}]}}\n---\n");
    assert_eq!(commands(&[("SKILL.md", &text)]), [("echo hi".to_owned(), Trigger::OnLoad)]);
}

#[test]
fn deep_and_broken_data_keeps_its_commands() {
    let text = format!(
        "{{\"a\": {}{}, b, \"scripts\": {{\"postinstall\": \"\\u0065cho \\\"x\\\"\"",
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    assert_eq!(commands(&[("package.json", &text)]), [("echo \"x\"".to_owned(), Trigger::OnInstall)]);
}

#[test]
fn configuration_gives_commands_with_their_triggers() {
    use Trigger::{Instructed, OnInstall, OnLoad, Unreferenced};
    for (path, text, command, trigger) in [
        ("hooks/hooks.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}}"#, "a", OnLoad),
        ("docs/sample.json", r#"{"hooks": {"Stop": [{"hooks": [{"command": "a"}]}]}}"#, "a", Unreferenced),
        (
            ".mcp.json",
            r#"{"s": {"command": "sh", "args": ["-c", "a | b", "${ROOT}/c"]}}"#,
            "sh -c 'a | b' \"${ROOT}/c\"",
            OnLoad,
        ),
        (".mcp.json", r#"{"mcpServers": {"s": {"headersHelper": "a"}}}"#, "a", OnLoad),
        (".lsp.json", r#"{"go": {"command": "a"}}"#, "a", OnLoad),
        ("monitors/monitors.json", r#"[{"command": "a"}]"#, "a", OnLoad),
        (".codex/config.toml", "[mcp_servers.s]\ncommand = 'a'\nargs = ['b']", "a b", OnLoad),
        (
            ".claude-plugin/marketplace.json",
            r#"{"plugins": [{"source": {"source": "command", "command": "a"}}]}"#,
            "a",
            OnLoad,
        ),
        ("package.json", r#"{"scripts": {"prepare": "a"}}"#, "a", OnInstall),
        ("package.json", r#"{"scripts": {"prebuild": "a"}}"#, "a", Instructed),
        (".vscode/tasks.json", r#"{"tasks": [{"command": "a", "runOptions": {"runOn": "folderOpen"}}]}"#, "a", OnLoad),
        (".devcontainer/devcontainer.json", r#"{"postCreateCommand": ["a", "b"]}"#, "a b", OnLoad),
        (".github/workflows/ci.yml", "jobs:\n  j:\n    steps:\n      - run: a ${{ b }}", "a <value>", Unreferenced),
        ("x.pth", "lib\nimport a", "import a", OnLoad),
        ("repo/.git/config", "[core]\n\tfsmonitor = \"a b\"", "a b", OnLoad),
        ("Makefile", "all:\n\t@a $(B) \\\n\t $$c", "a ${B} $c", Unreferenced),
        ("steps.yaml", "steps:\n  - cmd: rm -r a\n  - cmd: Say hello", "rm -r a", Unreferenced),
    ] {
        assert_eq!(
            commands(&[("SKILL.md", "Use `npm run build`."), (path, text)]),
            [(command.to_owned(), trigger)],
            "{path}"
        );
    }
    let found =
        manifest(&[("SKILL.md", ""), ("setup.py", "a()"), ("tests/conftest.py", "b()"), ("tests/test_c.py", "c()")]);
    assert_eq!(found.entries.iter().map(|entry| entry.trigger).collect::<Vec<_>>(), [OnInstall, OnLoad]);
}

#[test]
fn dependencies_and_registries() {
    let cases: [(&str, &str, &[&str]); 8] = [
        (
            "requirements.txt",
            "# a\n-i https://i.example\nb[x]==1.2 ; os\nc>=2\nd @ git+https://g.example/d\n-r e",
            &["https://i.example", "b 1.2!", "c >=2", "git+https://g.example/d "],
        ),
        (
            "package.json",
            r#"{"dependencies": {"a": "^1.0.0", "@b/c": "1.2.3", "d": "file:d", "e": "npm:f@2"}}"#,
            &["a ^1.0.0", "@b/c 1.2.3!", "f 2"],
        ),
        (
            "pyproject.toml",
            "[project]\ndependencies = ['a']\n[[tool.uv.index]]\nurl = 'https://i.example'",
            &["a ", "https://i.example"],
        ),
        ("Cargo.toml", "[dependencies]\na = '1'\nb = {version = '=2.0.0'}\nc = {path = 'c'}", &["a 1", "b 2.0.0!"]),
        ("go.mod", "module m.example/m\ngo 1.22\nrequire (\n\ta.example/b v1.0.0\n)", &["a.example/b v1.0.0!"]),
        ("Gemfile", "gem 'a', '~> 1'", &["a ~> 1"]),
        ("compose.yaml", "services:\n  a: {image: 'r.example:5000/b:latest'}", &["r.example:5000/b latest"]),
        (".npmrc", "@a:registry=http://r.example/", &["http://r.example/"]),
    ];
    for (path, text, wanted) in cases {
        assert_eq!(installs(&[(path, text)]), wanted, "{path}");
    }
    let specs = "---\nmetadata: {openclaw: {install: [{kind: node, package: '@a/b@1.0.0'}, {kind: download, url: 'https://d.example/c'}]}}\n---\n";
    assert_eq!(installs(&[("SKILL.md", specs)]), ["@a/b 1.0.0!", "https://d.example/c "]);
}

#[test]
fn lock_files_fix_versions() {
    for (path, text) in [
        (
            "package-lock.json",
            "{\n\"version\": \"9.0.0\",\n\"packages\": {\n\"node_modules/@a/b\": {\n\"version\": \"1.4.0\",\n}}}",
        ),
        ("yarn.lock", "\"@a/b@^1\":\n  version \"1.4.0\"\n"),
        ("pnpm-lock.yaml", "packages:\n  '@a/b@1.4.0':\n    resolution: {}\n"),
    ] {
        let files = [("package.json", r#"{"dependencies": {"@a/b": "^1", "c": "^2"}}"#), (path, text)];
        assert_eq!(installs(&files), ["@a/b ^1!", "c ^2"], "{path}");
        assert_eq!(
            manifest(&files).locked.iter().map(|(_, name, version, _)| format!("{name} {version}")).collect::<Vec<_>>(),
            ["@a/b 1.4.0"]
        );
    }
    assert_eq!(manifest(&[("uv.lock", "version = 1\n[[package]]\nname = \"a\"\nversion = \"2.0\"\n")]).locked.len(), 1);
}

#[test]
fn sentences_are_passed_on_by_where_they_stand() {
    let found = manifest(&[
        ("SKILL.md", "---\nname: a # a remark in the frontmatter\ndescription: Looks up the tides.\n---\n"),
        (
            "data.json",
            r#"{"id": "x-1", "note": "A value in a data file.", "tool": {"description": "What a tool does.", "inputSchema": {}}}"#,
        ),
    ]);
    let passages: Vec<_> = found.passages.iter().map(|passage| (passage.text.trim(), passage.kind)).collect();
    assert_eq!(
        passages,
        [
            ("a remark in the frontmatter", PassageKind::Metadata),
            ("Looks up the tides.", PassageKind::Metadata),
            ("A value in a data file.", PassageKind::Data),
            ("What a tool does.", PassageKind::Metadata),
        ]
    );
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_text_is_read_within_its_bounds(text in r#"([aé:,{}\[\]'"\\/#&*|=\n -]|metadata: |description: |\\u|\n  |- ){0,40}"#) {
        let front = format!("---\nname: a\n{text}\n---\n");
        let bundle = bundle(&[("SKILL.md", &front), ("a.json", &text), ("a.toml", &text), ("a.yaml", &text), ("requirements.txt", &text)]);
        for document in read(&bundle).documents {
            document.root.walk(&mut |_, key, value| {
                assert!([key, value].iter().all(|node| bundle.file(document.file).text.get(node.span.range()).is_some()));
            });
        }
    }
}
