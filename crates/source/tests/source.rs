//! Tests of what is found in the source of each language.

use faultwise_source::{NameRole, SourceFile, SourceTree, is_test_path};

/// Lists each function as `NAME:FIRST-LAST`, followed by `!` if it is test code.
fn functions(path: &str, text: &str) -> String {
    let file = SourceFile::parse(path, text.into());
    let mut listing = Vec::new();
    for function in file.functions() {
        let (first, last) = function.lines.clone().into_inner();
        let mark = if file.is_test_code(last) { "!" } else { "" };
        listing.push(format!("{}:{first}-{last}{mark}", function.name));
    }
    listing.join(" ")
}

#[test]
fn rust_functions_are_found_in_macros_too() {
    let text = r##"fn outer<'a>(text: &'a str) {
    let raw = r#"}" fn fake() {"#; // fn fake() {
    fn inner() {}
}
macro_rules! getter { ($name:ident) => {
    fn $name(&self) -> [u8; 2] {
        self.0
    }
} }
proptest! {
    #[test]
    fn holds(x in 0..9) { check(x) }
}
#[cfg(all(unix, test))]
/// Helpers.
mod checks { fn helper() {} }
#[cfg(all(unix, not(test)))] fn real() {}
#[tokio::test(flavor = "current_thread")]
async fn waits() {}
"##;
    assert_eq!(
        functions("lib.rs", text),
        "outer:1-4 inner:3-3 $name:6-8 holds:12-12! helper:16-16! real:17-17 waits:19-19!"
    );
}

#[test]
fn a_c_function_from_a_macro_is_named_by_its_call() {
    let text = "HANDLER(login) {\n  go();\n}\nAPI(int) parse(const char *text) {\n  EACH(item) { use(item); }\n}\n\
                int WRAP(inner)(int x) { return x; }\nstatic int *LIMIT(void) { return 0; }\n\
                void (*chooser(int which))(int) { return 0; }\nstatic METHOD(list, push) { go(); }\n";
    for path in ["a.c", "a.cpp"] {
        assert_eq!(
            functions(path, text),
            "HANDLER(login):1-3 parse:4-6 WRAP(inner):7-7 LIMIT:8-8 chooser:9-9 METHOD(list, push):10-10",
            "{path}"
        );
    }
}

#[test]
fn cpp_has_methods_and_test_macros() {
    let text = "namespace shop {\nCart::Cart(int n) : n_(n) {}\nint &Cart::at(int i) const { return i; }\n\
                struct Item { int price() { return 1; } };\n}\nTEST(Cart, Adds) {\n  go();\n}\n\
                TEST_CASE(\"it pays\", \"[cart]\") {\n  go();\n}\n";
    assert_eq!(
        functions("cart.cc", text),
        "Cart::Cart:2-2 Cart::at:3-3 price:4-4 TEST(Cart, Adds):6-8! TEST_CASE(\"it pays\", \"[cart]\"):9-11!"
    );
}

#[test]
fn go_java_and_javascript_have_their_functions() {
    let go = "package a\nfunc (c *Cart) Total() int {\n\treturn 1\n}\nfunc Map[T any](x T) {}\n";
    assert_eq!(functions("a.go", go), "Total:2-4 Map:5-5");
    let java = "class A {\n  A() {}\n  @Wraps(1)\n  int f(char c) {\n    return '{';\n  }\n}\n";
    assert_eq!(functions("A.java", java), "A:2-2 f:4-6");
    let script = "function f() {\n  [1].map(x => x);\n}\nconst g = async (x) => {};\n\
                  class C { m() {} n = () => 1 }\nexports.h = function () {};\n";
    for path in ["a.js", "a.ts"] {
        assert_eq!(functions(path, script), "f:1-3 g:4-4 m:5-5 n:5-5 h:6-6");
    }
}

#[test]
fn a_python_line_belongs_to_its_innermost_statement() {
    let text = "@cached\ndef f(a,\n      b=1):\n    '''Doc\n    def fake(): '''\n    if (a and  # why\n            b):\n        return 1\n    elif a:\n        g(1,\n          2)\n";
    let file = SourceFile::parse("a.py", text.into());
    let start_of = |line| *file.statements()[file.statement_index(line).unwrap()].lines.start();
    assert_eq!((1..=11).map(start_of).collect::<Vec<_>>(), [1, 2, 2, 4, 4, 6, 6, 8, 9, 10, 10]);
    assert_eq!((1..=11).filter(|&line| file.is_signature(line)).collect::<Vec<_>>(), [2, 3]);
    assert_eq!([4, 5, 6].map(|line| file.code(line).trim()), ["\"\"", "", "if (a and"]);
}

#[test]
fn python_names_have_their_roles() {
    let text = "from rates import LOW as L\ndef f(a, *b):\n    global G\n    c, d = a.e(k=f'{L}')\n    T[c] = 1\n";
    let file = SourceFile::parse("a.py", text.into());
    let uses: Vec<_> = file.names().iter().map(|used| (&*used.name, used.role.clone())).collect();
    use NameRole::{Assign, AssignItem, Attribute, Global, Import, Read};
    let expected = [
        ("L", Import("LOW".into())),
        ("a", Assign),
        ("b", Assign),
        ("G", Global),
        ("c", Assign),
        ("d", Assign),
        ("a", Read),
        ("e", Attribute),
        ("L", Read),
        ("T", AssignItem),
        ("c", Read),
    ];
    assert_eq!(uses, expected);
}

#[test]
fn an_unknown_language_keeps_its_lines_and_deep_nesting_is_no_crash() {
    let ruby = SourceFile::parse("a.rb", "\u{FEFF}def f\r\n  1 # one\r\nend".into());
    assert!(!ruby.is_parsed() && ruby.function(2).is_none());
    assert_eq!([0, 1, 3, 4].map(|line| ruby.text(line)), [None, Some("def f"), Some("end"), None]);
    let deep = format!("fn f() {}{}", "{\n".repeat(20_000), "}\n".repeat(20_000));
    assert_eq!(SourceFile::parse("a.rs", deep).function(30_000), Some(("f", 1)));
}

#[test]
fn test_files_are_known_by_their_names() {
    for path in
        ["tests/a.rs", "a/test_b.py", "a_test.go", "CartTest.java", "cart.test.js", "a.b.spec.ts"]
    {
        assert!(is_test_path(path), "{path}");
    }
    for path in ["src/latest.rs", "contest/a.py", "spec.js", "a.test", "testing.py"] {
        assert!(!is_test_path(path), "{path}");
    }
}

#[test]
fn a_tree_gives_no_file_outside_its_root() {
    let tree = SourceTree::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"));
    assert!(tree.file("lib.rs").is_some());
    assert!(tree.file("../Cargo.toml").is_none());
    assert!(tree.file(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).is_none());
}
