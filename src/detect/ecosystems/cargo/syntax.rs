//! Rust's syntax tree.

use tree_sitter::Node;

use crate::detect::syntax::{Grammar, Import, Role, children, field_text, text_of};

/// How deep the braces of one `use` are read.
const MAX_NESTING: usize = 16;

pub static GRAMMAR: Grammar = Grammar {
    language: |_| tree_sitter_rust::LANGUAGE.into(),
    code_in: |_, text| text.into(),
    role,
    imports,
    loaded_by: |_, _| None,
    is_guard: |_, _| false,
    has_globals: true,
};

fn role(kind: &str) -> Role {
    match kind {
        "line_comment" | "block_comment" => Role::Comment,
        "use_declaration" | "extern_crate_declaration" => Role::Import,
        "identifier" | "type_identifier" => Role::Name,
        "field_expression" => Role::Member,
        "scoped_identifier" | "scoped_type_identifier" => Role::Path,
        "call_expression" | "struct_expression" => Role::Call,
        "field_initializer_list" => Role::Arguments,
        "field_initializer" => Role::Keyword,
        "generic_type" | "generic_function" | "try_expression" | "await_expression" => Role::First,
        "reference_type" | "reference_expression" => Role::Last,
        "token_tree" => Role::Tokens,
        "block" | "declaration_list" | "match_arm" => Role::Block,
        "function_item" | "closure_expression" | "mod_item" | "struct_item" | "enum_item"
        | "enum_variant" | "trait_item" | "type_item" | "const_item" | "static_item" | "macro_definition" => {
            Role::Definition
        }
        "let_declaration" => Role::Variables("pattern", "value"),
        "parameter" | "for_expression" => Role::Variables("pattern", ""),
        "closure_parameters" => Role::Parameters,
        "tuple_pattern" | "mut_pattern" | "ref_pattern" | "reference_pattern" => Role::Pattern,
        _ => Role::Other,
    }
}

fn imports<'t>(node: Node<'t>, source: &'t str) -> Vec<Import<'t>> {
    let mut imports = Vec::new();
    read_tree(node.child_by_field_name("argument").unwrap_or(node), "", source, &mut imports, 0);
    imports
}

fn read_tree<'t>(node: Node<'t>, prefix: &str, source: &'t str, imports: &mut Vec<Import<'t>>, depth: usize) {
    let below = |path: Option<Node>| match path.map(|path| text_of(path, source)) {
        None | Some("self") if !prefix.is_empty() => prefix.to_owned(),
        path => format!("{prefix}::{}", path.unwrap_or_default()),
    };
    match node.kind() {
        _ if depth > MAX_NESTING => {}
        "scoped_use_list" | "use_list" => {
            let prefix = below(node.child_by_field_name("path"));
            for item in children(node.child_by_field_name("list").unwrap_or(node)) {
                read_tree(item, &prefix, source, imports, depth + 1);
            }
        }
        "use_wildcard" => {
            // A prelude only repeats names that the crate has elsewhere, most often at its root.
            let module = below(node.named_child(0));
            let root = module.strip_suffix("::prelude").map(str::to_owned);
            imports.extend(root.into_iter().chain([module]).map(|module| Import::named(module, node, "*")));
        }
        "use_as_clause" | "extern_crate_declaration" => {
            let path = node.child_by_field_name("path").or(node.child_by_field_name("name"));
            let name = field_text(node, "alias", source).or(path.map(|it| text_of(it, source)));
            imports.push(Import::named(below(path), node, name.unwrap_or_default()));
        }
        _ => {
            let name = node.child_by_field_name("name").unwrap_or(node);
            let own = Some(text_of(name, source)).filter(|it| *it != "self");
            let module =
                || node.parent()?.prev_named_sibling().map(|it| text_of(it, source).rsplit("::").next())?;
            imports.push(Import::named(below(Some(node)), name, own.or_else(module).unwrap_or_default()));
        }
    }
}
