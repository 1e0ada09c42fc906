//! Tests of tracing Rust code. A process has one recording, so this is one test.

use std::collections::HashMap;
use std::num::ParseIntError;

use faultwise_invariants::record::{self, Observe, trace};
use faultwise_invariants::{Note, Traces, point};

use crate::infer;

struct Opaque;

#[derive(Observe)]
enum Mode {
    Quick,
    #[expect(dead_code)]
    Careful(Opaque),
}

#[derive(Observe)]
struct Store {
    items: Vec<u32>,
    names: HashMap<String, Opaque>,
    mode: Mode,
    hidden: Opaque,
    next: Option<Box<Store>>,
}

impl Store {
    #[trace(count = self.count())]
    fn push(&mut self, item: u32, _: Opaque) {
        self.items.push(item);
    }

    #[trace(skip(self))]
    fn count(&self) -> usize {
        self.items.len()
    }

    #[trace]
    fn last(&mut self) -> Option<&mut u32> {
        self.items.last_mut()
    }

    #[trace]
    fn into_items(self) -> impl Iterator<Item = u32> {
        self.items.into_iter()
    }
}

#[trace]
fn double(items: &mut [i64]) {
    for item in items {
        *item *= 2;
    }
}

#[trace]
fn parse(mut text: &str) -> Result<u8, ParseIntError> {
    text = text.trim();
    if text.is_empty() {
        return Ok(0);
    }
    Ok(text.parse::<u8>()? / 2)
}

#[trace]
fn same<T: Observe>(value: T) -> T {
    value
}

#[trace]
fn checked(x: i32) -> i32 {
    assert!(x != 13);
    point!("half way", x, twice = 2 * x);
    3 * x + 1
}

#[test]
fn functions_and_places_are_recorded_across_threads_and_panics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.dtrace");
    assert_eq!(checked(1000), 3001);
    assert!(record::start(folder.path()).unwrap_err().to_string().starts_with("cannot write"));
    record::start(&path).unwrap();
    record::start(&path).unwrap();
    assert!(record::start(folder.path().join("other")).is_err());

    let threads = Vec::from_iter(
        (0..20).map(|x| std::thread::spawn(move || (0..50).map(|_| checked(x)).sum::<i32>())),
    );
    assert_eq!(threads.into_iter().filter_map(|thread| thread.join().err()).count(), 1);
    let mut store = Store {
        items: vec![],
        names: HashMap::new(),
        mode: Mode::Quick,
        hidden: Opaque,
        next: None,
    };
    for number in 1..20 {
        store.push(number * 37 % 101, Opaque);
        assert!(store.last().is_some());
        double(&mut [number.into(), 100]);
    }
    assert_eq!(store.into_items().count(), 19);
    assert!(parse(" \"\n").is_err() && parse(" ") == Ok(0));
    assert!(same(f64::NAN).is_nan() && same("a") == "a" && same((1, true)).1);

    // Nothing is held back, so the file can be read before the recording ends.
    let found = infer(&Traces::new().file(&path));
    record::stop().unwrap();
    let listing = Vec::from_iter(
        found.all().iter().map(|invariant| format!("{} {}", invariant.point(), invariant.text())),
    );
    for wanted in [
        "record::checked():::EXIT return - 3 * orig(x) - 1 == 0",
        "record::checked():::half way 2 * x - twice == 0",
        "Store::push():::ENTER count == size(self.items[])",
        "Store::push():::ENTER self.mode == \"Quick\"",
        "Store::push():::ENTER self.names.len() == 0",
        "Store::push():::ENTER self.next.is_some() == false",
        "Store::push():::EXIT orig(item) == self.items[count-1]",
        "Store::last():::EXIT return in orig(self.items[])",
        "double():::EXIT items[] > orig(items[]) (elementwise)",
        r#"parse():::ENTER text one of { " ", " \"\n" }"#,
        "parse():::EXIT return == 0",
        ":::ENTER value == Double.NaN",
        ":::ENTER value.1 == true",
    ] {
        assert!(listing.iter().any(|line| line.ends_with(wanted)), "no {wanted:?} in {listing:#?}");
    }
    assert!(
        matches!(&found.notes()[0], Note::Unreturned { point, calls: 1 } if point.contains("checked"))
    );
    let length = std::fs::metadata(&path).unwrap().len();
    assert_eq!((checked(2), std::fs::metadata(&path).unwrap().len()), (7, length));
}
