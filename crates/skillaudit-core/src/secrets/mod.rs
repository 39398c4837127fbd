pub(crate) fn mask(t: &str) -> std::borrow::Cow<'_, str> {
    t.into()
}
