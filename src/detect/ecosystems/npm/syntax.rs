//! The syntax tree of JavaScript and TypeScript. One grammar reads both, with or without JSX.

use std::borrow::Cow;

use tree_sitter::{Language, Node};

use crate::detect::syntax::{Grammar, Import, Role, children, field_text, text_of};

pub static GRAMMAR: Grammar =
    Grammar { language, code_in, role, imports, loaded_by, is_guard: |_, _| false, has_globals: true };

/// In a `.ts` file, `<T>x` is a cast and no element.
fn language(extension: &str) -> Language {
    match extension {
        "js" | "jsx" | "mjs" | "cjs" | "tsx" => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    }
}

/// In a component, only the `<script>` elements and Astro's front matter are code.
fn code_in<'t>(extension: &str, text: &'t str) -> Cow<'t, str> {
    if !matches!(extension, "vue" | "svelte" | "astro") {
        return text.into();
    }
    let between = |start: usize, end: &str| Some(start..start + text[start..].find(end)?);
    let scripts =
        text.match_indices("<script").filter_map(|(at, _)| between(between(at, ">")?.end + 1, "</script"));
    let front_matter = text.starts_with("---").then(|| between(3, "\n---")).flatten();
    let mut code = String::with_capacity(text.len());
    for range in front_matter.into_iter().chain(scripts) {
        if let Some(gap) = range.start.checked_sub(code.len()) {
            code.extend([&"\n".repeat(gap), &text[range]]);
        }
    }
    code.into()
}

fn role(kind: &str) -> Role {
    match kind {
        "comment" => Role::Comment,
        "import_statement" | "export_clause" | "namespace_export" => Role::Import,
        "identifier" | "type_identifier" => Role::Name,
        "member_expression" | "nested_identifier" | "nested_type_identifier" => Role::Member,
        "call_expression" | "new_expression" | "jsx_opening_element" | "jsx_self_closing_element" => {
            Role::Call
        }
        "arguments" | "object" => Role::Arguments,
        "pair" | "shorthand_property_identifier" | "jsx_attribute" => Role::Keyword,
        "await_expression"
        | "parenthesized_expression"
        | "non_null_expression"
        | "as_expression"
        | "type_annotation"
        | "generic_type" => Role::First,
        "statement_block" | "for_statement" => Role::Block,
        "function_declaration"
        | "generator_function_declaration"
        | "function_expression"
        | "arrow_function"
        | "method_definition"
        | "catch_clause"
        | "class_declaration"
        | "interface_declaration"
        | "type_alias_declaration"
        | "enum_declaration" => Role::Definition,
        "variable_declarator" => Role::Variables("name", "value"),
        "required_parameter" | "optional_parameter" => Role::Variables("pattern", ""),
        "for_in_statement" => Role::Variables("left", ""),
        "array_pattern" | "rest_pattern" => Role::Pattern,
        "object_pattern" => Role::ObjectPattern,
        "jsx_closing_element" => Role::Skip,
        _ => Role::Other,
    }
}

fn imports<'t>(node: Node<'t>, source: &'t str) -> Vec<Import<'t>> {
    let is_export = node.kind() != "import_statement";
    // An export has its module beside it, and `import x = require("m")` has it one level down.
    let holders = [Some(node), node.parent(), node.named_child(0)];
    let Some(from) = holders.into_iter().flatten().find_map(|it| it.child_by_field_name("source")) else {
        return Vec::new();
    };
    let module = module_in(from, source);
    let (mut imports, mut pending) = (Vec::new(), vec![node]);
    while let Some(part) = pending.pop() {
        let last_name =
            || children(part).iter().rfind(|it| it.kind() == "identifier").map(|it| text_of(*it, source));
        let (path, name) = match part.kind() {
            "identifier" => (format!("{module}.default"), Some(text_of(part, source))),
            "namespace_import" | "import_require_clause" => (module.to_owned(), last_name()),
            "import_specifier" | "export_specifier" => {
                (format!("{module}.{}", field_text(part, "name", source).unwrap_or_default()), last_name())
            }
            _ => {
                pending.extend(children(part));
                continue;
            }
        };
        // The default export stands for the module, as in `React.useState`.
        let binds =
            name.filter(|_| !is_export).map(|name| (name, path.trim_end_matches(".default").to_owned()));
        imports.push(Import { path, node: part, binds });
    }
    imports.extend(imports.is_empty().then(|| Import { path: module.to_owned(), node: from, binds: None }));
    imports
}

fn loaded_by<'t>(call: Node<'t>, source: &'t str) -> Option<&'t str> {
    call.named_child(0).filter(|it| matches!(text_of(*it, source), "require" | "import"))?;
    let argument =
        call.child_by_field_name("arguments")?.named_child(0).filter(|it| it.kind() == "string")?;
    Some(module_in(argument, source))
}

/// A relative path is to the project's own code, which no symbol starts with.
fn module_in<'t>(string: Node, source: &'t str) -> &'t str {
    let module = text_of(string, source).trim_matches(['"', '\'']);
    if module.starts_with(['.', '/', '#']) { "self" } else { module }
}
