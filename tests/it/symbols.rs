//! Which lines a lesson's symbols and matches flag, in each language. A line that ends in `!!` must be flagged.

use serde_json::json;

use crate::sandbox::{Folder, Sandbox};

fn project() -> Folder {
    let repo = Sandbox::new().cargo_repo("app", &[("turbine-core", "2.1.0")]);
    repo.write("requirements.txt", "gridkit==3.0.5\n");
    repo.write("package.json", r#"{"dependencies": {"gizmo": "2.3.0", "@ui/kit": "1.0.0"}}"#);
    repo.write("go.mod", "module a.example/app\n\ngo 1.22\n\nrequire a.example/go-queue/v2 v2.0.1\n");
    let queue = "a.example/go-queue/v2";
    repo.import([
        json!({"text": "py", "scopes": ["pypi:gridkit@>=3"],
            "symbols": ["gridkit.sum_rows", "gridkit.legacy", "gridkit.Client.proxies", "gridkit.Frame.append"]}),
        json!({"text": "js", "scopes": ["npm:gizmo@>=2"],
            "symbols": ["gizmo.makeWidget", "gizmo/test-utils", "gizmo.setup.build.fast", "gizmo.Route.exact"]}),
        json!({"text": "default", "scopes": ["npm:@ui/kit"], "symbols": ["@ui/kit.default"]}),
        json!({"text": "rs", "scopes": ["cargo:turbine-core@>=2"], "matches": [r#"\.route\(\s*"[^"]*/:"#],
            "symbols": ["turbine_core::spin_up", "turbine_core::old", "turbine_core::Rotor::stall"]}),
        json!({"text": "go", "scopes": [format!("go:{queue}")],
            "symbols": [format!("{queue}.Dial"), format!("{queue}.Options.Lazy")]}),
        json!({"text": "std", "scopes": ["stack:go"], "symbols": ["io/ioutil"]}),
        json!({"text": "css", "scopes": ["npm:gizmo"], "matches": [r"@gizmo\s+base", "turbo ="],
            "paths": ["*.{css,toml}"]}),
    ]);
    repo
}

#[track_caller]
fn assert_flagged(files: &[(&str, &str)]) {
    let (repo, mut expected) = (project(), Vec::new());
    for (name, text) in files {
        repo.write(name, text.replace(" !!", ""));
        let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("!!"));
        expected.extend(marked.map(|(number, _): (usize, _)| format!("{name}:{number}")));
    }
    let found = repo.json(&["check"]);
    let place = |it: &serde_json::Value| format!("{}:{}", it["file"].as_str().unwrap(), it["line"]);
    assert_eq!(Vec::from_iter(found["findings"].as_array().unwrap().iter().map(place)), expected);
}

#[test]
fn python_names_resolve_through_imports_aliases_and_variables() {
    let aliases = "import os, gridkit as gk
from gridkit import (
    load,
    sum_rows as add, !!
)
import gridkit.legacy.io !!
add(1) !!
total = gk.sum_rows(load()) !!
print(f'{gk.sum_rows(1)}') !!
gk.Client(
    proxies=1, !!
    timeout=2)
frame = gk.Frame()
frame.append(1) !!
def grow(other: gk.Frame, rows: list):
    rows.append(1)
    other.append(1) !!
";
    assert_flagged(&[
        ("a.py", aliases),
        ("b.py", "from gridkit import *\nsum_rows(1) !!\n"),
        ("c.py", "def late():\n    return gk.sum_rows(1) !!\nimport gridkit as gk\n"),
    ]);
}

#[test]
fn comments_strings_fallbacks_and_the_projects_own_names_do_not_count() {
    let python = "import gridkit
from .gridkit import legacy
'''gridkit.sum_rows'''
log('gridkit.sum_rows')  # gridkit.sum_rows
def sum_rows(gridkit):
    return gridkit.sum_rows()
sum_rows(table.gridkit.sum_rows, proxies=1)
gridkit.sum_rows_fast(gridkit.Other(proxies=1))
try:
    from gridkit import sum_rows as old
except ImportError:
    old = None
old(1)
if hasattr(gridkit, 'sum_rows'):
    gridkit.sum_rows(1)
";
    let javascript = "import gizmo from 'gizmo'
import { makeWidget } from './gizmo'
makeWidget(`gizmo.makeWidget`, /gizmo.makeWidget/)
const own = (gizmo) => gizmo.makeWidget()
const text = <p>Don't use gizmo.makeWidget</p>
";
    let rust = r#"use turbine_core::Router;
// .route("/a/:id")
mod own { fn spin_up() { spin_up(); crate::turbine_core::spin_up(); } }
"#;
    assert_flagged(&[
        ("a.py", python),
        ("b.js", javascript),
        ("c.rs", rust),
        ("d.rs", "fn no_import() { app.route(\"/a/:id\", h); }\n"),
        ("e.go", "package e\nimport \"a.example/go-queue/v2\"\nfunc own(queue Pool) { queue.Dial() }\n"),
        ("f.js", "const gridkit = require('gridkit')\ngridkit.sum_rows()\n"),
    ]);
}

#[test]
fn javascript_names_resolve_through_import_and_require() {
    let module = "import G, { Route, type Props, setup,
    makeWidget as make } from 'gizmo' !!
import * as all from 'gizmo'
import { act } from 'gizmo/test-utils' !!
export { makeWidget } from 'gizmo' !!
make<Props>() !!
G.makeWidget() !!
all?.makeWidget() !!
setup({ fast: true, build: {
    fast: true } }) !!
const page = <Route exact path='/'> !!
</Route>
";
    let common = "const gizmo = require('gizmo')
const { makeWidget: make, other } = require('gizmo') !!
gizmo.makeWidget() !!
require('gizmo').makeWidget() !!
other(make) !!
async function late() { return (await import('gizmo')).makeWidget } !!
";
    let typed = "import kit from '@ui/kit' !!
import { Button } from '@ui/kit'
import g = require('gizmo')
const x = <any>g.makeWidget() !!
";
    let component = "<template><p>gizmo.makeWidget é</p></template>
<script setup lang='ts'>
import gizmo from 'gizmo'
gizmo.makeWidget() !!
</script>
";
    assert_flagged(&[("a.tsx", module), ("b.cjs", common), ("c.ts", typed), ("d.vue", component)]);
}

#[test]
fn rust_names_resolve_through_use_trees_and_in_macros() {
    let trees = r#"use turbine_core::{self as tc, Rotor, prelude::*,
    old::{Gear, self}}; !!
#[turbine_core::old::main] !!
fn main() {
    tc::spin_up(); !!
    spin_up(); !!
    println!("{}", turbine_core::spin_up()); !!
    let rotor = Rotor::new();
    rotor.stall(); !!
    other.stall();
    let gear: Gear = make(); !!
    old::helper(); !!
    app.route( !!
        "/a/:id", h);
    app.route("/a/{id}", h);
}
"#;
    let renamed = "extern crate turbine_core as core2;\nfn f() { core2::spin_up() } !!\n";
    assert_flagged(&[("a.rs", trees), ("b.rs", renamed)]);
}

#[test]
fn go_names_resolve_through_import_paths() {
    let source = r#"package a
import (
    "io/ioutil" !!
    "a.example/go-queue/v2"
    q "a.example/go-queue/v2"
)
func f() {
    conn, err := queue.Dial() !!
    conn.Close()
    q.New(&q.Options{
        Lazy: true}) !!
    ioutil.ReadAll(conn) !!
}
"#;
    assert_flagged(&[("a.go", source)]);
}

#[test]
fn a_match_with_paths_applies_to_those_files_outside_their_comments() {
    assert_flagged(&[
        ("a.js", "import 'gizmo'\nconst css = '@gizmo base'\n"),
        ("conf.toml", "# turbo = 1\nname = 'a # b' # turbo = 2\nturbo = 3 !!\n"),
        ("styles/a.css", "/* @gizmo base;\n@gizmo base; */\n#id { @gizmo base; } !!\n"),
    ]);
}

#[test]
fn a_comment_silences_its_line_or_the_next_and_a_syntax_error_hides_nothing_else() {
    let source = "import gridkit
gridkit.sum_rows(1)  # stacklore: ignore
gridkit.sum_rows(2) !!
# stacklore: ignore, the old version is pinned there
gridkit.sum_rows(3)
gridkit.sum_rows(4)  # stacklore: ignore 00000000 !!
def broken(:
";
    assert_flagged(&[("a.py", source)]);
}

#[test]
fn deeply_nested_code_is_no_crash() {
    let [open, close, chain] = ["(\n", ")\n", ".a()\n"].map(|it| it.repeat(20_000));
    assert_flagged(&[
        ("a.py", &format!("import gridkit\ngridkit.sum_rows() !!\nx = {open}1{close}")),
        ("b.rs", &format!("fn f() {{ turbine_core::spin_up(); !!\nm!{open}{close}; x{chain}; }}")),
    ]);
}
