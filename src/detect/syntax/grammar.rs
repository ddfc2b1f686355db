//! What the shared walk needs to know about one language's syntax tree.

use std::borrow::Cow;

use tree_sitter::{Language, Node};

pub struct Grammar {
    /// By the file's extension.
    pub language: fn(&str) -> Language,
    /// From a file's extension and text: the text with all that is not this language blanked out.
    pub code_in: for<'t> fn(&str, &'t str) -> Cow<'t, str>,
    /// By a node's kind.
    pub role: fn(&str) -> Role,
    /// What a node with [`Role::Import`] imports.
    pub imports: for<'t> fn(Node<'t>, &'t str) -> Vec<Import<'t>>,
    /// The module that a call loads, as `require("x")` does.
    pub loaded_by: for<'t> fn(Node<'t>, &'t str) -> Option<&'t str>,
    /// Whether a node with [`Role::Branch`] tests which version is installed.
    pub is_guard: fn(Node, &str) -> bool,
    /// Whether a name that the file never declares can be a package or a global.
    pub has_globals: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Other,
    /// It holds nothing of interest.
    Skip,
    Comment,
    /// A statement that is a comment if it is only a string.
    MaybeDocstring,
    Import,
    Name,
    /// `a.b`: its first child is the object, and its last the member.
    Member,
    /// `a::b`, which no variable shadows.
    Path,
    /// Its first child is called, or is a type that is constructed.
    Call,
    /// The arguments of a call, or an object among them.
    Arguments,
    /// A keyword argument or an option. Its first child is the key, unless it is a key by itself.
    Keyword,
    /// It stands for its first child, as `await x` and `List<T>` do.
    First,
    /// It stands for its last child, as `&mut T` does.
    Last,
    /// A macro's arguments, which are not parsed.
    Tokens,
    Branch,
    Block,
    /// A function, class or module, which declares its `name` around it and is a block.
    Definition,
    /// It declares the variables in this field, and gives them the value in that one or its `type`.
    Variables(&'static str, &'static str),
    /// Each of its children that is a name is a variable.
    Parameters,
    /// Names and further patterns, on the left of a declaration.
    Pattern,
    /// `{ a, b: c }` on the left of a declaration.
    ObjectPattern,
}

/// One name or module that an import statement brings in.
pub struct Import<'t> {
    pub path: String,
    /// The word to point at.
    pub node: Node<'t>,
    /// The name by which the file uses it, and the path that this name stands for. `*` is every name below it.
    pub binds: Option<(&'t str, String)>,
}

impl<'t> Import<'t> {
    pub fn named(path: String, node: Node<'t>, name: &'t str) -> Self {
        Self { binds: Some((name, path.clone())), path, node }
    }
}

pub fn text_of<'t>(node: Node, source: &'t str) -> &'t str {
    source.get(node.byte_range()).unwrap_or_default()
}

pub fn field_text<'t>(node: Node, field: &str, source: &'t str) -> Option<&'t str> {
    node.child_by_field_name(field).map(|child| text_of(child, source))
}

/// Its named children, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}
