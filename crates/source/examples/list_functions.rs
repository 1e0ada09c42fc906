//! Lists the functions of a source file, by default of this one.

use faultwise_source::SourceFile;

fn main() -> std::io::Result<()> {
    let file = match std::env::args().nth(1) {
        Some(path) => SourceFile::parse(&path, std::fs::read_to_string(&path)?),
        None => SourceFile::parse(file!(), include_str!("list_functions.rs").into()),
    };
    for function in file.functions() {
        let kind = if file.is_test_code(*function.lines.start()) { "test" } else { "function" };
        println!("{kind} {} in lines {:?}", function.name, function.lines);
    }
    Ok(())
}
