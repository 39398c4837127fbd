//! Publishers' signatures in the OpenSSF Model Signing format, checked offline.

#[cfg(feature = "signatures")]
mod bundle;
#[cfg(feature = "signatures")]
mod check;
pub(crate) mod rules;
#[cfg(feature = "signatures")]
mod trust;

#[cfg(feature = "signatures")]
pub(crate) use trust::Roots;
#[cfg(not(feature = "signatures"))]
pub(crate) use without_feature::Roots;

const FILE_NAME: &str = "skill.oms.sig";

#[cfg(not(feature = "signatures"))]
mod without_feature {
    use std::path::PathBuf;

    use skillaudit_core::{Limits, Source};
    use skillaudit_model::{Audit, Signature};

    const NEEDED: &str = "checking a signature needs a build with the feature `signatures`";

    pub(crate) struct Roots;

    impl Roots {
        pub(crate) fn read(files: &[PathBuf]) -> anyhow::Result<Self> {
            anyhow::ensure!(files.is_empty(), NEEDED);
            Ok(Self)
        }

        pub(crate) fn identity(&self) -> String {
            String::new()
        }

        pub(crate) fn check(&self, _: &Source, _: &Limits, audit: &mut Audit) {
            if audit.coverage.files.iter().any(|file| file.path == super::FILE_NAME) {
                let signature = audit.signature.insert(Signature::default());
                (signature.file, signature.reason) = (super::FILE_NAME.to_owned(), Some(NEEDED.to_owned()));
            }
        }
    }
}
