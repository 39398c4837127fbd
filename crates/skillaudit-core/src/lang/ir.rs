//! The one small form that every language lowers to.

/// A name or a string. A short one is held inline and a longer one is shared, so a copy never allocates.
pub(crate) type Str = ecow::EcoString;

/// A byte range in the lowered text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Range {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub(crate) body: Vec<Node>,
    /// Comments and docstrings.
    pub(crate) comments: Vec<Range>,
    /// Why some of it was read less deeply, if it was.
    pub(crate) shallow: Option<&'static str>,
}

/// A statement or an expression. Front ends keep trees under 200 levels deep.
///
/// A large script is a million of these, so rare kinds are boxed to keep it small.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) range: Range,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A string with its escapes undone. Bytes literals are one char a byte.
    Text(Str),
    Int(i64),
    Bool(bool),
    /// An f-string, a template literal or a shell word of several parts.
    Concat(Vec<Node>),
    /// A variable. Shell has `1`, `@` and `HOME`; `~` is `HOME`; PowerShell's `$env:X` is `env:X`.
    Name(Str),
    /// The shell variable that a value names: `${!name}`.
    Indirect(Box<Node>),
    Field(Box<Node>, Str),
    Index(Box<Node>, Box<Node>),
    /// Python's `value[start:stop:step]`.
    Slice(Box<Node>, Box<[Option<Node>; 3]>),
    List(Vec<Node>),
    /// Within a `List`, or a `Map` of targets: all the items of a value (`*a`, `...a`), or a target that takes the items left over.
    Spread(Box<Node>),
    /// Keys and values. A spread has an `Opaque` key.
    Map(Vec<(Node, Node)>),
    Binary(Operator, Box<Node>, Box<Node>),
    /// One of several: `a or b`, `a ?? b`, `${A:-b}`, the arms of a conditional expression.
    /// In shell it is never empty text, which is all that `${A:?}` says.
    Either(Vec<Node>),
    /// Also `new`.
    Call(Box<Node>, Vec<Argument>),
    /// A shell, PowerShell or batch command.
    Command(Box<Command>),
    Pipe(Vec<Node>),
    /// The output of commands: `$(..)`, backticks, PowerShell's `(..)`.
    Capture(Vec<Node>),
    /// A path that yields the output of commands: `<(..)`.
    CaptureAsFile(Vec<Node>),
    /// Target and value. A target is a `Name`, `Field`, `Index`, or a `List` or `Map` of targets.
    /// Among those, an `Assign` is a target and its default. Its value is the value assigned.
    /// `x += y` is `x = x + y`; `with a as x` is `x = a`.
    Assign(Box<Node>, Box<Node>),
    /// Says where these variables live from here on. It assigns nothing.
    Declare(Reach, Vec<String>),
    /// A module as a value. `from a import b as c` is `c = Field(Import("a"), "b")`,
    /// `import a.b` is `a = Import("a")`, and a star import assigns to the name `*`.
    Import(String),
    /// A function, method or lambda. One with a name is bound where it stands.
    Function(std::rc::Rc<Function>),
    /// A name and a body of methods and assignments.
    Class(Box<str>, Box<[Node]>),
    /// In the body of a class, before its members: one of its bases.
    Inherit(Box<Node>),
    Return(Box<Node>),
    /// Adds an item to the list that the function gives, and goes on. `yield from` holds a `Spread`.
    Yield(Box<Node>),
    /// A test and its arms: `if`, `switch`, `case`, `a && b`. A lone arm may be skipped; of several, one runs.
    Branch(Box<Node>, Vec<Vec<Node>>),
    /// A body, and handlers of which one may run from any point in it. `else` ends the body, and `finally` follows.
    Try(Box<[Node]>, Box<[Vec<Node>]>),
    Throw(Box<Node>),
    /// What the innermost running handler was thrown: `except E as e` starts with `e = Caught`.
    Caught,
    /// Starts an arm of the shell's `case $1`, which is taken when the first argument is one of these flags.
    Flag(Vec<Str>),
    /// Leaves a loop. The `break` that ends an arm of a `switch` is not lowered.
    Break,
    Continue,
    /// `for` loops and comprehensions. Its value is the list of its body's last values.
    Each {
        target: Box<Node>,
        items: Box<Node>,
        body: Vec<Node>,
    },
    /// A test and a body.
    While(Box<Node>, Vec<Node>),
    /// Statements in order; its value is the last one's.
    Block(Vec<Node>),
    /// A `Block` whose `Reach::Local` variables end with it. Its other assignments go where they would without it.
    Scoped(Vec<Node>),
    /// A `Block` whose assignments are all undone at its end.
    Subshell(Vec<Node>),
    /// In code that was held in a string, the part with this index that was not known text.
    Hole(usize),
    /// Anything else. The parts are evaluated, and the unknown result carries their origins.
    Opaque(Vec<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// In the innermost function or `Scoped` block: `let`, `const`, `var`, `local`. One that is already there stays.
    Local,
    /// In an enclosing function: `nonlocal`.
    Enclosing,
    /// In the module: `global`.
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    /// Also joins Python paths.
    Divide,
    /// Also formats Python strings.
    Remainder,
    Xor,
    /// Any comparison or membership test.
    Compare,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    /// The keyword, or `*` for a spread.
    pub(crate) name: Option<String>,
    pub(crate) value: Node,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Function {
    pub(crate) name: Option<String>,
    /// Each target with its default. One that takes the rest is named `*rest` or `**rest`.
    pub(crate) parameters: Vec<(Node, Option<Node>)>,
    pub(crate) body: Vec<Node>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Command {
    /// `NAME=value` before the program.
    pub(crate) environment: Vec<(String, Node)>,
    /// The program and its arguments, with quotes removed. Empty when `group` is redirected.
    pub(crate) words: Vec<Node>,
    /// The body of `{ ..; } > file` or `while ..; done < file`.
    pub(crate) group: Vec<Node>,
    pub(crate) redirects: Vec<(Redirect, Node)>,
    pub(crate) background: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Redirect {
    Write,
    Append,
    /// `2>` and `2>>`.
    Errors,
    Read,
    /// A here-document or here-string; the node is its text.
    Input,
    /// `>&`, `<&` and `<>`.
    Duplicate,
}
