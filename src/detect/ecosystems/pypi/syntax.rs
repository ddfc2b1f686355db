//! Python's syntax tree.

use tree_sitter::Node;

use crate::detect::syntax::{Grammar, Import, Role, children, field_text, text_of};

pub static GRAMMAR: Grammar = Grammar {
    language: |_| tree_sitter_python::LANGUAGE.into(),
    code_in: |_, text| text.into(),
    role,
    imports,
    loaded_by: |_, _| None,
    is_guard,
    has_globals: false,
};

fn role(kind: &str) -> Role {
    match kind {
        "comment" => Role::Comment,
        "expression_statement" => Role::MaybeDocstring,
        "import_statement" | "import_from_statement" => Role::Import,
        "identifier" => Role::Name,
        "attribute" => Role::Member,
        "call" => Role::Call,
        "argument_list" => Role::Arguments,
        "keyword_argument" => Role::Keyword,
        "await" | "parenthesized_expression" | "type" | "generic_type" | "as_pattern_target" => Role::First,
        "try_statement" | "if_statement" | "conditional_expression" => Role::Branch,
        "function_definition" | "class_definition" | "lambda" => Role::Definition,
        "assignment" => Role::Variables("left", "right"),
        "for_statement" | "for_in_clause" => Role::Variables("left", ""),
        "as_pattern" => Role::Variables("alias", ""),
        "named_expression" => Role::Variables("name", "value"),
        "default_parameter" | "typed_parameter" | "typed_default_parameter" => Role::Variables("name", ""),
        "parameters" | "lambda_parameters" => Role::Parameters,
        "pattern_list"
        | "tuple_pattern"
        | "list_pattern"
        | "list_splat_pattern"
        | "dictionary_splat_pattern" => Role::Pattern,
        _ => Role::Other,
    }
}

fn imports<'t>(node: Node<'t>, source: &'t str) -> Vec<Import<'t>> {
    let from = node.child_by_field_name("module_name");
    // A relative import is of the project's own code, which no symbol starts with.
    let module = from.map(|it| if it.kind() == "relative_import" { "self" } else { text_of(it, source) });
    let import = |item: Node<'t>| {
        let name = item.child_by_field_name("name").unwrap_or(item);
        match (module, text_of(name, source), field_text(item, "alias", source)) {
            (Some(module), "*", _) => Import::named(module.to_owned(), name, "*"),
            (Some(module), own, alias) => {
                Import::named(format!("{module}.{own}"), name, alias.unwrap_or(own))
            }
            (None, path, Some(alias)) => Import::named(path.to_owned(), name, alias),
            (None, path, None) => {
                let root = path.split('.').next().unwrap_or(path);
                Import { path: path.to_owned(), node: name, binds: Some((root, root.to_owned())) }
            }
        }
    };
    children(node).into_iter().filter(|item| Some(*item) != from).map(import).collect()
}

/// A `try` that expects a name to be missing, or an `if` that asks for it or for a version.
fn is_guard(node: Node, source: &str) -> bool {
    let parts = children(node);
    let (tests, signs): (Vec<Node>, &[&str]) = match node.kind() {
        "try_statement" => {
            let handlers = parts.iter().filter(|it| it.kind() == "except_clause");
            let caught = handlers.filter_map(|it| it.named_child(0)).filter(|it| it.kind() != "block");
            (caught.collect(), &["importerror", "modulenotfounderror", "attributeerror"])
        }
        "if_statement" => (parts.into_iter().take(1).collect(), &["version", "hasattr("]),
        _ => (parts.into_iter().skip(1).take(1).collect(), &["version", "hasattr("]),
    };
    tests
        .iter()
        .map(|it| text_of(*it, source).to_lowercase())
        .any(|test| signs.iter().any(|it| test.contains(it)))
}
