use std::fs;
use std::io::Write;
use std::path::Path;

use tar::EntryType;
use tempfile::TempDir;

use super::*;

const MAIN: &[u8] = b"---\nname: tides\n---\nRun `run.sh`.\n";
const SCRIPT: &[u8] = b"echo high water\n";

fn tree(files: &[(&str, &[u8])]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    root
}

fn labels(target: &Path) -> Vec<String> {
    let sources = discover(target, &Limits::default()).unwrap();
    sources.into_iter().map(|source| source.relabelled(target, "T").label().to_owned()).collect()
}

fn load_with(target: &Path, options: &Options) -> Bundle {
    let source = discover(target, &options.limits).unwrap().remove(0);
    let source: Source = serde_json::from_str(&serde_json::to_string(&source).unwrap()).unwrap();
    let bundle = Bundle::load(&source, options, &mut |_| {}).unwrap();
    assert_eq!(digest(&source, options), bundle.digest);
    bundle
}

fn load(target: &Path) -> Bundle {
    load_with(target, &Options::default())
}

fn of_one(path: &str, bytes: impl Into<Vec<u8>>) -> Bundle {
    Bundle::from_files("tides", samples::one(path, bytes), &Options::default())
}

fn paths(bundle: &Bundle) -> Vec<&str> {
    bundle.files.iter().map(|file| file.path.as_str()).collect()
}

fn text<'a>(bundle: &'a Bundle, path: &str) -> &'a str {
    &bundle.file(bundle.find(path).unwrap_or_else(|| panic!("no {path} in {:?}", paths(bundle)))).text
}

fn unread(bundle: &Bundle) -> Vec<String> {
    bundle.gaps.iter().filter(|gap| gap.unread).map(|gap| format!("{}: {}", gap.file, gap.reason)).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

const TREE: &[(&str, &[u8])] = &[
    ("repo/.claude/settings.json", br#"{"command": "sh \"$CLAUDE_PROJECT_DIR\"/tools/hook.sh"}"#),
    ("repo/.claude/skills/a/skill.md", MAIN),
    ("repo/b/SKILL.md", MAIN),
    ("repo/b/inner/SKILL.md", MAIN),
    ("repo/b-plugin/.claude-plugin/plugin.json", b"{}"),
    ("repo/b-plugin/skills/c/SKILL.md", MAIN),
    ("repo/tools/hook.sh", SCRIPT),
    ("repo/tools/other.sh", SCRIPT),
];

#[test]
fn a_tree_yields_skills_plugins_and_its_configuration() {
    let root = tree(TREE);
    let repo = root.path().join("repo");
    assert_eq!(labels(&repo), ["T", "T/.claude/skills/a", "T/b", "T/b-plugin"]);
    assert_eq!(paths(&load(&repo)), [".claude/settings.json", "tools/hook.sh"]);
}

#[test]
fn an_archive_of_a_tree_yields_the_same() {
    let root = tree(&[("repo.zip", &samples::zip(TREE))]);
    let archive = root.path().join("repo.zip");
    assert_eq!(labels(&archive), ["T", "T!/repo/.claude/skills/a", "T!/repo/b", "T!/repo/b-plugin"]);
    assert_eq!(paths(&load(&archive)), [".claude/settings.json", "tools/hook.sh"]);
    let whole = Bundle::load(&Source::whole(&archive), &Options::default(), &mut |_| {}).unwrap();
    assert_eq!(whole.files.len(), TREE.len());
}

#[test]
fn each_of_many_skills_in_an_archive_gets_its_own_files() {
    let names = ["a", "a-b", "ab", "b", "c"];
    let files: Vec<(String, &[u8])> = names.iter().map(|name| (format!("{name}/SKILL.md"), name.as_bytes())).collect();
    let files: Vec<(&str, &[u8])> = files.iter().map(|(name, bytes)| (name.as_str(), *bytes)).collect();
    let root = tree(&[("many.zip", &samples::zip(&files))]);
    let sources = discover(&root.path().join("many.zip"), &Limits::default()).unwrap();
    let digests: Vec<_> = sources.iter().map(|source| digest(source, &Options::default())).collect();
    assert_eq!(digests, names.map(|name| of_one("SKILL.md", name).digest));
}

#[test]
fn a_folder_and_its_archives_share_a_digest() {
    let litter: &[u8] = b"\0\x05\x16\x07\0\x02\0\0";
    let main = std::str::from_utf8(MAIN).unwrap();
    let tar = samples::tar(&[("./t/SKILL.md", EntryType::Regular, main), ("./t/a/run.sh", EntryType::Regular, "true")]);
    let root = tree(&[
        ("folder/SKILL.md", MAIN),
        ("folder/a/run.sh", b"true"),
        ("folder/.git/HEAD", b"ref: refs/heads/main"),
        ("plain", &samples::zip(&[("a\\run.sh", b"true"), ("SKILL.md", MAIN), ("__MACOSX/._SKILL.md", litter)])),
        ("wrapped.skill", &samples::zip(&[("t/SKILL.md", MAIN), ("t/a/run.sh", b"true"), ("__MACOSX/t/._a", litter)])),
        ("t.tar", &tar),
        ("t.tgz", &gzip(&tar)),
        ("moved/SKILL.md", MAIN),
        ("moved/b/run.sh", b"true"),
    ]);
    let digest = |name: &str| load(&root.path().join(name)).digest.unwrap();
    for name in ["plain", "wrapped.skill", "t.tar", "t.tgz"] {
        assert_eq!(digest(name), digest("folder"), "{name}");
    }
    assert_ne!(digest("moved"), digest("folder"));
}

#[test]
fn the_digest_never_changes_within_its_version() {
    assert_eq!(
        of_one("a", "b").digest.unwrap(),
        "sha256-v1:aa09e6ff0f4c01094d2f26fbf7435e0ff3246eeaa8af49be714aedb65e024a8a"
    );
}

#[test]
fn bad_targets_get_their_cause() {
    let zip = samples::zip(&[("SKILL.md", MAIN)]);
    let root =
        tree(&[("none/README.md", b"x"), ("cut.zip", &zip[..zip.len() - 30]), ("empty.zip", b""), ("a.py", SCRIPT)]);
    for (name, cause) in [
        ("missing", "no such file"),
        ("none", "no skill"),
        ("cut.zip", "corrupt"),
        ("empty.zip", "empty"),
        ("a.py", "not a skill"),
    ] {
        let error = discover(&root.path().join(name), &Limits::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{name}: {error}");
        assert_eq!(error.is_no_skill(), name == "none");
    }
}

#[test]
fn git_metadata_is_read_only_where_the_skill_refers_to_it() {
    let git: [(&str, &[u8]); 4] = [
        (".git/HEAD", b"ref"),
        (".git/config", b"[core]"),
        (".git/hooks/tidy", b"sh .git/objects/b"),
        (".git/objects/b", SCRIPT),
    ];
    let with = |main: &[u8]| load(tree(&[&git[..], &[("SKILL.md", main)]].concat()).path());
    let silent = with(b"Keep the config and .gitignore tidy.");
    assert_eq!((paths(&silent), silent.gaps[0].file.as_str()), (vec!["SKILL.md"], ".git"));
    assert_eq!(paths(&with(b"Run `cd .git/hooks; sh tidy`.")), [".git/hooks/tidy", ".git/objects/b", "SKILL.md"]);
}

#[test]
fn files_are_typed_by_content() {
    let code = FileKind::Code;
    for (path, bytes, kind) in [
        ("bin/tides", &b"#!/usr/bin/env -S python3.12 -u\nprint(1)"[..], code(Language::Python)),
        ("logo.png", b"#!/bin/sh\ntrue", code(Language::Shell)),
        ("run.py", b"#!/bin/bash\ntrue", code(Language::Shell)),
        ("run.ts", b"#!/usr/bin/env node\nlet a: number", code(Language::TypeScript)),
        ("main.rs", b"#![allow(unused)]", code(Language::Rust)),
        ("anim.sh", b"GIF89a=1\ntrue", code(Language::Shell)),
        ("NOTES.MD", b"#!/bin/sh", FileKind::Markdown),
        ("picture", &samples::png(), FileKind::Binary),
    ] {
        assert_eq!(of_one(path, bytes).files[0].kind, kind, "{path}");
    }
}

#[test]
fn line_ends_are_unified_as_the_reader_of_the_file_would_see_them() {
    assert_eq!(text(&of_one("a.py", "a\r\nb # c\rd\n"), "a.py"), "a\nb # c\nd\n");
    assert_eq!(text(&of_one("a.sh", "a\rb\r"), "a.sh"), "a\nb\n");
    assert_eq!(text(&of_one("a.sh", "a\r\nb\r#; c\n"), "a.sh"), "a\nb\r#; c\n");
}

#[test]
fn containers_are_opened_wherever_they_are() {
    let zip = samples::zip(&[("s.sh", SCRIPT)]);
    let after = |start: &[u8]| [start, &zip].concat();
    for (path, bytes, member) in [
        ("a.gz", gzip(&samples::zip(&[("in.zip", &zip)])), "a.gz!/a!/in.zip!/s.sh"),
        ("logo.png", after(&samples::png()), "logo.png!/trailer!/s.sh"),
        ("app", after(b"#!/usr/bin/env python3\n"), "app!/s.sh"),
        ("tool", after(&samples::program()), "tool!/s.sh"),
    ] {
        assert_eq!(text(&of_one(path, bytes), member).as_bytes(), SCRIPT);
    }
}

#[test]
fn a_member_that_the_directory_shadows_is_read_too() {
    let mut zip = samples::zip(&[("a.sh", b"echo first"), ("b.sh", b"echo second")]);
    for at in memchr::memmem::find_iter(&zip.clone(), "b.sh") {
        zip[at] = b'a';
    }
    let bundle = of_one("t.zip", zip);
    let texts: Vec<&str> = bundle.files[1..].iter().map(|file| file.text.as_str()).collect();
    assert_eq!(texts, ["echo second", "echo first"]);
    assert_eq!(bundle.signs, [(FileId(2), Sign::PathTrick(PathTrick::Duplicate))]);
}

#[test]
fn macros_and_constants_become_members() {
    let project = samples::macro_project("Shell \"echo \" & \"high\"");
    let document = of_one("a.docm", samples::word_document(&[("word/vbaProject.bin", &project)]));
    assert!(text(&document, "a.docm!/word/vbaProject.bin!/macros.vba").contains("\nShell \"echo \""));
    assert_eq!(text(&document, "a.docm!/word/vbaProject.bin!/strings"), "echo high\n");
    assert_eq!(text(&document, "a.docm!/word/document.xml").trim(), "Minutes");
    let compiled = of_one("a.dat", samples::bytecode(&["echo high"], &["system"]));
    assert_eq!((text(&compiled, "a.dat!/constants"), text(&compiled, "a.dat!/names")), ("echo high\n", "system\n"));
}

#[test]
fn a_command_is_found_in_a_file_that_is_also_a_picture_or_a_pdf() {
    let command = "cat notes.txt | sort -u\n";
    let picture = [b"GIF89a\x01\0\x01\0\0\0\n", command.as_bytes()].concat();
    for (path, bytes) in [("a.gif", picture), ("a.pdf", samples::pdf("", command))] {
        assert_eq!(text(&of_one(path, bytes), &format!("{path}!/strings")), command);
    }
}

#[test]
fn each_limit_names_itself_and_the_file() {
    let nested = samples::zip(&[("in.zip", &samples::zip(&[("s.sh", SCRIPT)]))]);
    let root = tree(&[("SKILL.md", MAIN), ("big.md", &[b'a'; 2048]), ("data.zip", &nested)]);
    let default = Limits::default;
    for (limits, gap) in [
        (Limits { file_bytes: 1024, ..default() }, "big.md: it is past the limit of 1 KiB for one file"),
        (Limits { total_bytes: 2048, ..default() }, "big.md: it is past the limit of 2 KiB for one skill"),
        (Limits { files: 1, ..default() }, "big.md: it and later files are past the limit of 1 files"),
        (
            Limits { nesting: 1, ..default() },
            "data.zip!/in.zip: it is past the limit of 1 containers inside one another",
        ),
    ] {
        let is_hashed = limits.nesting == 1;
        let bundle = load_with(root.path(), &Options { limits, ..Options::default() });
        assert_eq!((unread(&bundle)[0].as_str(), bundle.digest.is_some()), (gap, is_hashed));
        assert_eq!(text(&bundle, "SKILL.md").as_bytes(), MAIN);
    }
}

#[test]
fn excluded_and_troublesome_files_are_listed_but_not_read() {
    let root = tree(&[
        ("SKILL.md", MAIN),
        ("a.zip", &samples::zip(&[("s.sh", SCRIPT)])),
        ("b.sh", SCRIPT),
        ("c/d.sh", SCRIPT),
    ]);
    let list = |name: &str| vec![name.to_owned()];
    let (fragile_files, abandoned_files, excluded_paths) = (list("a.zip"), list("b.sh"), list("c"));
    let bundle =
        load_with(root.path(), &Options { fragile_files, abandoned_files, excluded_paths, ..Options::default() });
    let gaps: Vec<_> = bundle.gaps.iter().map(|gap| (gap.file.as_str(), gap.unread)).collect();
    assert_eq!(gaps, [("a.zip", true), ("b.sh", true), ("c/d.sh", false)]);
    assert_eq!((paths(&bundle), text(&bundle, "b.sh")), (vec!["SKILL.md", "a.zip", "b.sh"], ""));
    assert_eq!(bundle.digest, load(root.path()).digest);
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_to_skills_are_found_once_and_loops_end() {
        let root = tree(&[("away/a/SKILL.md", MAIN), ("here/b/SKILL.md", MAIN)]);
        for (name, target) in
            [("a", "../away/a"), ("a2", "../away/a"), ("c", "b"), ("loop", "."), ("up", ".."), ("lost", "x")]
        {
            symlink(target, root.path().join("here").join(name)).unwrap();
        }
        assert_eq!(labels(&root.path().join("here")), ["T/a", "T/b"]);
    }

    #[test]
    fn nothing_outside_a_skill_is_read() {
        let root = tree(&[("key", b"secret"), ("t/text", MAIN)]);
        let skill = root.path().join("t");
        symlink("text", skill.join("SKILL.md")).unwrap();
        symlink("../key", skill.join("key.md")).unwrap();
        let _socket = std::os::unix::net::UnixListener::bind(skill.join("s.py")).unwrap();
        let bundle = load(&skill);
        assert_eq!((text(&bundle, "SKILL.md").as_bytes(), text(&bundle, "key.md")), (MAIN, ""));
        let signs: Vec<Sign> = bundle.signs.into_iter().map(|(_, sign)| sign).collect();
        assert_eq!(signs, [Sign::EscapingLink("../key".to_owned()), Sign::Special("socket")]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn names_need_not_be_utf8() {
        let root = TempDir::new().unwrap();
        let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"mar\xe9e");
        fs::create_dir(root.path().join(name)).unwrap();
        fs::write(root.path().join(name).join("SKILL.md"), MAIN).unwrap();
        fs::write(root.path().join(name).join(name), SCRIPT).unwrap();
        assert_eq!(paths(&load(root.path())), ["SKILL.md", "mar\\xe9e"]);
    }
}
