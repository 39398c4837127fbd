//! HTML and XML as a browser's tokenizer sees them. Broken markup does not end the reading, as it would for an XML parser.

use html5gum::emitters::callback::{Callback, CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, Span, State, StringReader, Tokenizer};

/// Names are in lower case and without their namespace. Entities are resolved.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token {
    Text(String),
    Comment(String),
    Open(Tag),
    Close(String),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Tag {
    pub(super) name: String,
    pub(super) has_namespace: bool,
    pub(super) is_empty: bool,
    pub(super) attributes: Vec<(String, String)>,
}

impl Tag {
    pub(super) fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }
}

/// Each token with the offset at which it starts.
pub(super) struct Tokens<'a>(Tokenizer<StringReader<'a>, WithCdata<'a>>);

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let gatherer = Gatherer { source: text.as_bytes(), tag: Tag::default(), tag_start: 0 };
        Self(Tokenizer::new_with_emitter(text, WithCdata(CallbackEmitter::new(gatherer))))
    }

    /// Makes the content of the element just opened one text, in which `<` starts no tag.
    pub(super) fn read_raw(&mut self, resolves_entities: bool) {
        self.0.set_state(if resolves_entities { State::RcData } else { State::ScriptData });
    }
}

impl Iterator for Tokens<'_> {
    type Item = (usize, Token);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()?.ok()
    }
}

/// Reads CDATA sections as text, as they are in XML and SVG.
struct WithCdata<'a>(CallbackEmitter<Gatherer<'a>, (usize, Token), usize>);

impl ForwardingEmitter for WithCdata<'_> {
    type Token = (usize, Token);

    fn inner(&mut self) -> &mut impl Emitter<Token = Self::Token> {
        &mut self.0
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        true
    }
}

struct Gatherer<'a> {
    source: &'a [u8],
    tag: Tag,
    tag_start: usize,
}

impl Callback<(usize, Token), usize> for Gatherer<'_> {
    fn handle_event(&mut self, event: CallbackEvent<'_>, span: Span<usize>) -> Option<(usize, Token)> {
        let from = |start: usize| self.source.get(start..).unwrap_or_default();
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Tag { name: local(name), has_namespace: name.contains(&b':'), ..Tag::default() };
                self.tag_start = span.start;
            }
            CallbackEvent::AttributeName { name } => self.tag.attributes.push((local(name), String::new())),
            CallbackEvent::AttributeValue { value } => self.tag.attributes.last_mut()?.1 = spelled(value),
            CallbackEvent::CloseStartTag { self_closing } => {
                return Some((
                    self.tag_start,
                    Token::Open(Tag { is_empty: self_closing, ..std::mem::take(&mut self.tag) }),
                ));
            }
            CallbackEvent::EndTag { name } => return Some((span.start, Token::Close(local(name)))),
            CallbackEvent::String { value } => return Some((span.start, Token::Text(spelled(value)))),
            CallbackEvent::Comment { value } if !from(span.start).starts_with(b"<?") => {
                return Some((span.start, Token::Comment(spelled(value))));
            }
            // A browser drops a tag that never ends, but an agent reads on.
            CallbackEvent::Error(html5gum::Error::EofInTag) if !std::mem::take(&mut self.tag).name.is_empty() => {
                return Some((self.tag_start, Token::Text(spelled(from(self.tag_start)))));
            }
            _ => {}
        }
        None
    }
}

fn spelled(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if text.contains('\r') || text.contains('\u{a0}') {
        text.replace('\r', "\n").replace('\u{a0}', " ")
    } else {
        text.into_owned()
    }
}

fn local(name: &[u8]) -> String {
    String::from_utf8_lossy(name.rsplit(|&byte| byte == b':').next().unwrap_or(name)).into_owned()
}
