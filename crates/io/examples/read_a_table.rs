//! Reads a table as a German spreadsheet saves it: with a title, semicolons and decimal commas, in
//! Windows-1252.
//!
//!     cargo run -p faultwise-io --features table --example read_a_table

use faultwise_io::Input;
use faultwise_io::table::Table;

const FILE: &[u8] =
    b"Lasttest\n\nZeit;Gr\xF6\xDFe\n31.01.2024 23:59;1.024,5\n01.02.2024 00:01;1.100\n";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let input = Input::new("lasttest.csv", FILE)?.on_note(|note| eprintln!("note: {note}"));
    let table = Table::read(input)?;
    println!("seconds: {:?}", table.elapsed(table.column("Zeit")?)?);
    println!("sizes: {:?}", table.numbers(table.column("Größe")?)?);
    Ok(())
}
