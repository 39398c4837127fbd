//! OpenClaw links itself into each plugin that it installs, so that the plugin can import it.

use std::path::Path;

use super::{Bundle, Sign};

const HOST: &str = "openclaw";
const LARGEST_MANIFEST: u64 = 4 << 20;

/// Such a link is no escape, if it really leads to that package.
pub(super) fn excuse(bundle: &mut Bundle, root: &Path) {
    let files = &bundle.files;
    bundle.signs.retain(|(id, sign)| {
        !(matches!(sign, Sign::EscapingLink(_)) && leads_to_host(root, &files[id.0 as usize].path) == Some(true))
    });
}

fn leads_to_host(root: &Path, link: &str) -> Option<bool> {
    let link = root.join(link);
    let levels_up =
        ["node_modules", "node_modules/.bin"].iter().position(|it| link.ends_with(Path::new(it).join(HOST)))?;
    let manifest = link.canonicalize().ok()?.ancestors().nth(levels_up)?.join("package.json");
    manifest.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST_MANIFEST)?;
    let manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(manifest).ok()?).ok()?;
    Some(manifest["name"] == HOST)
}
