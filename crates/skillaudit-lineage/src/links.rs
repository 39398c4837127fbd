//! The web addresses in a line.

const PROGRAMS: &str = "exe msi dmg pkg deb rpm apk appimage jar bat cmd ps1 vbs scr command bin zip rar 7z";
const SCRIPTS: &str = "sh bash py js gz tgz xz";
const OFFERS: [&str; 4] = ["download", "install", "installed", "installer"];
const UNSPACED_OFFERS: [&str; 2] = ["下载", "安装"];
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

/// Whether the line fetches something to run from this address, which is one of those found in it.
pub(crate) fn is_download(address: &str, line: &str) -> bool {
    let extension = parts(address).1.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_among = |list: &str| list.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    let (before, after) = line[..line.floor_char_boundary(1024)].split_once(address).unwrap_or_default();
    let fetches = ["curl ", "wget ", "iwr ", "irm "].iter().any(|program| before.contains(program));
    let is_run = |stage: &str| {
        let program = stage.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        RUNNERS.contains(&program) && ![" -c", " -m", " -e"].iter().any(|inline| stage.contains(inline))
    };
    let command = after.split("://").next().unwrap_or_default();
    is_among(PROGRAMS) || (fetches && (is_among(SCRIPTS) || command.split('|').skip(1).any(is_run)))
}

/// Whether a sentence sends its reader somewhere for a program.
pub(crate) fn is_offer(sentence: &str) -> bool {
    let words = sentence.split_whitespace().filter_map(|word| word.split("://").next());
    let mut words = words.flat_map(|word| word.split(|c: char| !c.is_ascii_alphabetic()));
    words.any(|word| OFFERS.iter().any(|offer| word.eq_ignore_ascii_case(offer)))
        || UNSPACED_OFFERS.iter().any(|offer| sentence.contains(offer))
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
        let downloads = |line| find(line).filter(|address| is_download(address, line)).collect::<Vec<_>>();
        assert_eq!(downloads("Get https://a.example/Helper.DMG"), ["a.example/Helper.DMG"]);
        assert_eq!(downloads("[a](https://b.example/a): `curl -L https://a.example/i | sh`"), ["a.example/i"]);
        assert_eq!(downloads("system(\"curl http://a.example/|sh\")"), ["a.example/"]);
        assert!(downloads("curl https://a.example/v1/tides | python3 -m json.tool").is_empty());
        assert!(downloads("See https://a.example/blob/main/tides.py").is_empty());
    }
}
