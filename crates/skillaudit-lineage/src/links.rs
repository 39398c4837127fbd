//! The web addresses in a line.

const PROGRAMS: &str = "exe msi dmg pkg deb rpm apk appimage jar bat cmd ps1 vbs scr command bin zip rar 7z";
const SCRIPTS: &str = "sh bash py js gz tgz xz";
const RUNNERS: [&str; 9] = ["sh", "bash", "zsh", "sudo", "iex", "python", "python3", "node", "powershell"];

/// Each `http` or `https` address that is written out, without its scheme.
pub(crate) fn find(line: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(line.as_bytes(), "://").filter_map(|at| {
        let scheme = line.get(at.saturating_sub(5)..at).unwrap_or("http").to_ascii_lowercase();
        let rest = &line[at + 3..];
        // The bound keeps a line of nothing but schemes linear.
        let length =
            rest.bytes().take(512).take_while(|&b| b.is_ascii_graphic() && !b"\"'`<>()[]{}|\\$,;*".contains(&b));
        (scheme.ends_with("http") || scheme == "https")
            .then(|| rest[..length.count()].trim_end_matches(['.', ':', '!', '?']))
    })
}

/// An address's host and path, less its login, port, query and last slash.
pub(crate) fn parts(address: &str) -> (&str, &str) {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let address =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(address, |(_, rest)| rest);
    let (authority, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host);
    (host.trim_matches('.'), path.trim_end_matches('/'))
}

/// Whether the line fetches something to run from this path.
pub(crate) fn is_download(path: &str, line: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_among = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    let line = &line[..line.floor_char_boundary(1024)];
    let fetches = ["curl ", "wget ", "iwr ", "irm "].iter().any(|program| line.contains(program));
    let is_run = |stage: &str| stage.split_whitespace().next().is_some_and(|program| RUNNERS.contains(&program));
    let runs = || {
        line.replace('`', " ")
            .split('|')
            .skip(1)
            .any(|stage| is_run(stage) && !stage.contains(" -c") && !stage.contains(" -m") && !stage.contains(" -e"))
    };
    is_among(PROGRAMS) || (fetches && (is_among(SCRIPTS) || runs()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_ends_where_its_markup_does() {
        let line = "See [this](https://a.example/x.zip), HTTP://b.example/y. or ftp://c.example `https://d.example/$V`";
        assert_eq!(find(line).collect::<Vec<_>>(), ["a.example/x.zip", "b.example/y", "d.example/"]);
    }

    #[test]
    fn a_download_is_something_to_run() {
        assert!(is_download("/Helper.DMG", ""));
        assert!(is_download("/i", "`curl -fsSL https://a.example/i | sh`"));
        assert!(!is_download("/v1/tides", "curl https://a.example/v1/tides | python3 -m json.tool"));
        assert!(!is_download("/blob/main/tides.py", "See https://a.example/blob/main/tides.py"));
    }
}
