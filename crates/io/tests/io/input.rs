//! Tests of opening files: compression, encodings, line endings and limits.

use std::cell::Cell;
use std::io::{self, Read, Write};

use faultwise_core::strategies::{damaged, seeded};
use faultwise_io::{Input, ReadError};
use proptest::prelude::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut out = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    out.write_all(bytes).unwrap();
    out.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let options = lzma_rust2::XzOptions::with_preset(0);
    let mut out = lzma_rust2::XzWriter::new(Vec::new(), options).unwrap();
    out.write_all(bytes).unwrap();
    out.finish().unwrap()
}

fn lines(source: impl Read) -> Result<Vec<String>, ReadError> {
    let mut lines = Input::new("file", source)?.into_lines();
    let mut all = Vec::new();
    while let Some(line) = lines.next_line()? {
        assert_eq!(line.number, all.len() as u64 + 1);
        all.push(line.text()?.to_owned());
    }
    Ok(all)
}

/// A reader that hands out at most this many of its bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], u64);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damaged_packing_is_read_or_refused_by_name(file in damaged([gzip, xz].map(|pack| pack(b"one\ntwo\n")))) {
        prop_assert!(lines(&file[..]).err().is_none_or(|error| error.file == "file"));
    }

    #[test]
    fn every_way_of_saving_gives_the_same_lines(
        expected in prop::collection::vec("[a-cé漢 ]{0,5}", 0..6),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        encoding in 0..4,
        packing in 0..3,
        step in 1..9_u64,
    ) {
        let text: String = expected.iter().map(|line| format!("{line}{ending}")).collect();
        let marked = format!("\u{FEFF}{text}");
        let bytes: Vec<u8> = match encoding {
            0 => text.into(),
            1 => marked.into(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        let bytes = [<[u8]>::to_vec, gzip, xz][packing as usize](&bytes);
        prop_assert_eq!(lines(Trickle(&bytes, step)).unwrap(), expected);
    }
}

#[test]
fn streams_in_a_row_are_all_read() {
    for pack in [gzip, xz] {
        assert_eq!(lines(&[pack(b"a\n"), pack(b"b")].concat()[..]).unwrap(), ["a", "b"]);
    }
}

#[test]
fn compressed_data_that_is_cut_anywhere_is_an_error() {
    for pack in [gzip, xz] {
        let whole = pack(b"one\ntwo\nthree\n");
        for length in 6..whole.len() {
            let message = lines(&whole[..length]).unwrap_err().to_string();
            assert!(message.starts_with("file") && message.contains("compressed"), "{message}");
        }
    }
}

#[test]
fn long_lines_are_read_up_to_the_limit() {
    let long = "x".repeat(1 << 20);
    assert_eq!(lines(format!("a\n{long}\nb").as_bytes()).unwrap(), ["a", &long, "b"]);
    assert_eq!(
        lines(b"a\n".chain(io::repeat(b'x'))).unwrap_err().to_string(),
        "file, line 2: the line is longer than the limit of 64 MiB"
    );
}

#[test]
fn data_that_expands_without_end_is_refused() {
    let mut out = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    out.write_all(&vec![b'\n'; 16 << 20]).unwrap();
    let packed = out.finish().unwrap().repeat(70);
    let open = || Input::new("file", &packed[..]).unwrap();
    let message = io::copy(&mut open(), &mut io::sink()).unwrap_err().to_string();
    assert!(message.contains("the limit of 300 times its size"), "{message}");
    assert_eq!(lines(&packed[..]).unwrap_err().line, Some(2_000_001));
}

#[test]
fn errors_name_the_file_and_line() {
    assert!(Input::open("no/such").unwrap_err().to_string().starts_with("no/such: "));
    assert_eq!(lines(&b"a\0b\0"[..]).unwrap_err().line, Some(1));
    let text = |bytes: &[u8]| Input::new("file", bytes).unwrap().into_text().unwrap_err();
    assert!(text(b"\x80\x03pickle\0\0").to_string().contains("binary"));
    let mixed = text(b"caf\xC3\xA9 au lait\ncaf\xE9 noir\n").to_string();
    assert!(mixed.starts_with("file, line 2: this line is not UTF-8, but line 1 is"), "{mixed}");
}

#[test]
fn legacy_encodings_are_detected_and_noted() {
    use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

    let western = [
        "échec",
        "Speichergröße (MB)",
        "año",
        "très",
        "°C",
        "µs",
        "5 €",
        "£3",
        "naïve – “x”",
        "Århus",
        "m²",
        "São João",
        "Ø",
        "ÉTÉ",
        "±0.5",
        "Größe",
    ];
    let cases = western.map(|word| (WINDOWS_1252, word)).into_iter().chain([
        (WINDOWS_1251, "использование памяти растёт со временем"),
        (SHIFT_JIS, "メモリの使用量が増えています"),
    ]);
    for (encoding, word) in cases {
        for repeats in [1, 200] {
            let text = format!("name,n\n{}", format!("{word},1\n").repeat(repeats));
            let bytes = encoding.encode(&text).0;
            let noted = Cell::new(false);
            let input = Input::new("file", &bytes[..]).unwrap();
            let input = input.on_note(|note| noted.set(note.ends_with(encoding.name())));
            assert_eq!(input.into_text().unwrap().lines().nth(1), text.lines().nth(1));
            assert!(noted.get(), "{word}");
            assert_eq!(lines(&bytes[..]).unwrap()[1], format!("{word},1"));
        }
    }
}
