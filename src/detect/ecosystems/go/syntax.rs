//! Go's syntax tree.

use tree_sitter::Node;

use crate::detect::syntax::{Grammar, Import, Role, field_text};

pub static GRAMMAR: Grammar = Grammar {
    language: |_| tree_sitter_go::LANGUAGE.into(),
    code_in: |_, text| text.into(),
    role,
    imports,
    loaded_by: |_, _| None,
    is_guard: |_, _| false,
    has_globals: false,
};

fn role(kind: &str) -> Role {
    match kind {
        "comment" => Role::Comment,
        "import_spec" => Role::Import,
        "identifier" | "package_identifier" | "type_identifier" => Role::Name,
        "selector_expression" | "qualified_type" => Role::Member,
        "call_expression" | "composite_literal" => Role::Call,
        "literal_value" => Role::Arguments,
        "keyed_element" => Role::Keyword,
        "expression_list" | "parenthesized_expression" | "generic_type" => Role::First,
        "pointer_type" | "unary_expression" => Role::Last,
        "block" | "if_statement" | "for_statement" => Role::Block,
        "function_declaration" | "method_declaration" | "func_literal" | "type_spec" => Role::Definition,
        "short_var_declaration" => Role::Variables("left", "right"),
        "range_clause" => Role::Variables("left", ""),
        "var_spec" | "const_spec" | "parameter_declaration" => Role::Variables("name", "value"),
        "package_clause" => Role::Skip,
        _ => Role::Other,
    }
}

fn imports<'t>(node: Node<'t>, source: &'t str) -> Vec<Import<'t>> {
    let path = field_text(node, "path", source).unwrap_or_default().trim_matches(['"', '`']);
    let name = match field_text(node, "name", source) {
        Some(".") => "*",
        alias => alias.unwrap_or_else(|| package_name(path)),
    };
    vec![Import::named(path.to_owned(), node, name)]
}

/// By custom, `x/go-redis/v9` is `redis` and `gopkg.in/yaml.v3` is `yaml`.
fn package_name(path: &str) -> &str {
    let is_major = |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_major(part)).unwrap_or(path);
    last.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(last)
}
