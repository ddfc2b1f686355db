//! One pass over a syntax tree, which collects the names that are declared and those that are used.

use std::cell::OnceCell;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Tree, TreeCursor};

use super::grammar::{Grammar, Role, children, text_of};

/// Deeper code is not read, so that the walk cannot overflow the stack.
const MAX_DEPTH: usize = 400;

/// What a declared name stands for.
pub enum Target<'t> {
    Import(String),
    Value(Node<'t>),
    /// A member of a value, as in `const { a } = b`.
    Reference(usize),
    InstanceOf(Node<'t>),
    /// The project's own.
    Own,
}

pub struct Binding<'t> {
    pub target: Target<'t>,
    pub block: Range<usize>,
    /// Where a variable begins to hold. Imports and definitions hold in their whole block.
    pub from: Option<usize>,
}

pub enum Reference<'t> {
    Import(String, Node<'t>),
    Expression(Node<'t>),
    /// A name inside an earlier reference, such as a keyword argument of a function.
    Inside(usize, Node<'t>),
    /// An expression that is only the start of an [`Self::Inside`].
    Owner(Node<'t>),
}

pub struct File<'t> {
    pub grammar: &'t Grammar,
    pub source: &'t str,
    pub bindings: FxHashMap<&'t str, Vec<Binding<'t>>>,
    pub references: Vec<Reference<'t>>,
    pub comments: Vec<Range<usize>>,
    pub guarded: Vec<Range<usize>>,
    /// By the number of a node's kind.
    roles: Vec<OnceCell<Role>>,
    block: Range<usize>,
}

impl<'t> File<'t> {
    pub fn read(grammar: &'t Grammar, source: &'t str, tree: &'t Tree) -> Self {
        let (bindings, references, comments, guarded) = Default::default();
        let roles = vec![OnceCell::new(); tree.language().node_kind_count()];
        let block = 0..source.len();
        let mut file = Self { grammar, source, bindings, references, comments, guarded, roles, block };
        file.visit(&mut tree.walk(), None, 0);
        file
    }

    pub fn role(&self, node: Node) -> Role {
        let role = self.roles.get(usize::from(node.kind_id())).filter(|_| node.is_named());
        role.map_or(Role::Other, |role| *role.get_or_init(|| (self.grammar.role)(node.kind())))
    }

    fn refer(&mut self, reference: Reference<'t>) -> usize {
        self.references.push(reference);
        self.references.len() - 1
    }

    /// `owner` is the call or the option whose keywords may be here.
    fn visit(&mut self, cursor: &mut TreeCursor<'t>, owner: Option<usize>, depth: usize) {
        let (node, outer) = (cursor.node(), self.block.clone());
        // A key or a member is spelled like a name, and is none.
        let (mut key, mut inner_owner) = (None, None);
        match self.role(node) {
            Role::Skip => return,
            Role::Comment => return self.comments.push(node.byte_range()),
            Role::MaybeDocstring if node.named_child(0).is_some_and(|it| it.kind() == "string") => {
                return self.comments.push(node.byte_range());
            }
            Role::Name => return self.references.push(Reference::Expression(node)),
            Role::Import => return self.import(node),
            Role::Tokens => return self.tokens(node, depth),
            Role::Member | Role::Path => {
                self.refer(Reference::Expression(node));
                key = last_child(node);
            }
            Role::Call => {
                if let Some(module) = (self.grammar.loaded_by)(node, self.source) {
                    self.refer(Reference::Import(module.to_owned(), node));
                }
                inner_owner = node.named_child(0).map(|callee| self.refer(Reference::Owner(callee)));
            }
            Role::Arguments => inner_owner = owner,
            Role::Keyword => {
                key = node.named_child(0);
                inner_owner = owner.map(|owner| self.refer(Reference::Inside(owner, key.unwrap_or(node))));
            }
            Role::Branch if (self.grammar.is_guard)(node, self.source) => {
                self.guarded.push(node.byte_range())
            }
            Role::Block => self.block = node.byte_range(),
            Role::Definition => {
                key = node.child_by_field_name("name");
                key.into_iter().for_each(|name| self.bind(text_of(name, self.source), Target::Own, None));
                self.block = node.byte_range();
                // An arrow function's only parameter needs no parentheses.
                node.child_by_field_name("parameter")
                    .into_iter()
                    .for_each(|it| self.declare(it, None, 0, depth));
            }
            Role::Parameters => children(node).into_iter().for_each(|it| self.declare(it, None, 0, depth)),
            Role::Variables(left, right) => self.variables(node, left, right, depth),
            _ => {}
        }
        if depth < MAX_DEPTH && cursor.goto_first_child() {
            loop {
                if Some(cursor.node()) != key {
                    self.visit(cursor, inner_owner, depth + 1);
                }
                if !cursor.goto_next_sibling() {
                    break;
                }
            }
            cursor.goto_parent();
        }
        self.block = outer;
    }

    fn bind(&mut self, name: &'t str, target: Target<'t>, from: Option<usize>) {
        self.bindings.entry(name).or_default().push(Binding { target, block: self.block.clone(), from });
    }

    fn import(&mut self, node: Node<'t>) {
        let is_guarded = self.guarded.iter().any(|it| it.contains(&node.start_byte()));
        for import in (self.grammar.imports)(node, self.source) {
            if let Some((name, path)) = import.binds {
                self.bind(name, if is_guarded { Target::Own } else { Target::Import(path) }, None);
            }
            self.refer(Reference::Import(import.path, import.node));
        }
    }

    fn variables(&mut self, node: Node<'t>, left: &str, right: &str, depth: usize) {
        let Some(pattern) = node.child_by_field_name(left).or(node.named_child(0)) else { return };
        match node.child_by_field_name("type").filter(|_| self.role(pattern) == Role::Name) {
            Some(kind) => {
                self.bind(text_of(pattern, self.source), Target::InstanceOf(kind), Some(node.end_byte()))
            }
            None => {
                let value = node.child_by_field_name(right);
                self.declare(pattern, value, value.unwrap_or(pattern).end_byte(), depth);
            }
        }
    }

    /// Declares each name in `pattern`, as a variable that holds from the offset `from` on.
    fn declare(&mut self, pattern: Node<'t>, value: Option<Node<'t>>, from: usize, depth: usize) {
        match self.role(pattern) {
            _ if depth > MAX_DEPTH => {}
            Role::Name => {
                self.bind(text_of(pattern, self.source), value.map_or(Target::Own, Target::Value), Some(from))
            }
            // Go puts a list on both sides, and its first value is the one of interest.
            Role::First => {
                for (at, part) in children(pattern).into_iter().enumerate() {
                    self.declare(part, value.filter(|_| at == 0), from, depth + 1);
                }
            }
            Role::Pattern => {
                children(pattern).into_iter().for_each(|it| self.declare(it, None, from, depth + 1))
            }
            Role::ObjectPattern => {
                let owner = value.map(|value| self.refer(Reference::Owner(value)));
                for part in children(pattern) {
                    let (key, name) =
                        (part.named_child(0).unwrap_or(part), part.child_by_field_name("value"));
                    let member = owner.map(|owner| self.refer(Reference::Inside(owner, key)));
                    let name = text_of(name.unwrap_or(key), self.source);
                    self.bind(name, member.map_or(Target::Own, Target::Reference), Some(from));
                }
            }
            _ => {}
        }
    }

    /// Finds the paths, such as `a::b::c`, among tokens.
    fn tokens(&mut self, node: Node<'t>, depth: usize) {
        let (mut path, mut previous) = (None, "");
        for token in node.children(&mut node.walk()) {
            match (self.role(token), previous) {
                (Role::Tokens, _) if depth < MAX_DEPTH => self.tokens(token, depth + 1),
                (Role::Comment, _) => self.comments.push(token.byte_range()),
                (Role::Name, "::") => path = path.map(|path| self.refer(Reference::Inside(path, token))),
                (Role::Name, ".") => path = None,
                (Role::Name, _) => path = Some(self.refer(Reference::Expression(token))),
                _ if token.kind() != "::" => path = None,
                _ => {}
            }
            previous = token.kind();
        }
    }
}

pub fn last_child(node: Node) -> Option<Node> {
    node.named_child(node.named_child_count().checked_sub(1)?.try_into().ok()?)
}
