//! What the macros expand to. It is public only for them.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::observe::escape_into;
use super::{CURRENT, Observe, Record, recording};

type Fill<'a> = &'a dyn Fn(&mut Record);

static NEXT_NONCE: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Lets a macro record a value if its type allows, and pass over it if not: `(&Probe::of(x)).add(…)`
/// finds [`Recorded`] first, and [`Skipped`] only with one more reference.
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Probe<T> {
    pub fn of(_: Option<&T>) -> Self {
        Self(PhantomData)
    }
}

pub trait Recorded<T: ?Sized> {
    fn add(&self, record: &mut Record, name: &str, value: Option<&T>);
}

impl<T: Observe + ?Sized> Recorded<T> for Probe<T> {
    fn add(&self, record: &mut Record, name: &str, value: Option<&T>) {
        record.add(name, value);
    }
}

pub trait Skipped<T: ?Sized> {
    fn add(&self, _: &mut Record, _: &str, _: Option<&T>) {}
}

impl<T: ?Sized> Skipped<T> for &Probe<T> {}

/// Runs a function's body, which may consume or return what it captures.
#[inline(always)]
pub fn run<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// The path of the function around a closure of this type, as one word.
fn function(closure: &str) -> String {
    let mut name = String::new();
    escape_into(&mut name, &closure.replace("::{{closure}}", ""));
    name
}

/// Says whether the next variables are parameters whose changes the caller cannot see.
pub fn by_value(record: &mut Record, by_value: bool) {
    record.parameter = by_value;
}

/// Writes a record into the recording `number`, after its declaration if that is new, and returns its
/// point. `name` makes the point's name of a mark, which tells apart other types at the same place.
fn write(
    number: u64,
    name: &dyn Fn(&str) -> String,
    kind: &str,
    nonce: Option<u64>,
    fill: Fill<'_>,
) -> Option<String> {
    let (plain, mut record) = (name(""), Record::default());
    fill(&mut record);
    loop {
        let mut slot = recording();
        let recording = slot.as_mut().filter(|_| CURRENT.load(Ordering::Relaxed) == number)?;
        let shapes = recording.declared.get(&plain).map_or(&[][..], Vec::as_slice);
        let known = shapes.iter().position(|&shape| shape == record.shape);
        let point = match known.unwrap_or(shapes.len()) {
            0 => plain.clone(),
            earlier => name(&format!("#{}", earlier + 1)),
        };
        let mut text = match (known, &record.declarations) {
            (Some(_), _) => String::with_capacity(point.len() + record.values.len() + 48),
            (None, Some(declarations)) => {
                recording.declared.entry(plain).or_default().push(record.shape);
                format!("ppt {point}\nppt-type {kind}\n{declarations}\n")
            }
            (None, None) => {
                // The user's code may panic or wait, so it never runs under the lock.
                drop(slot);
                record = Record::default();
                record.declarations = Some(String::new());
                fill(&mut record);
                continue;
            }
        };
        text.extend([&point, "\n"]);
        text.extend(nonce.map(|nonce| format!("this_invocation_nonce\n{nonce}\n")));
        text.extend([&record.values, "\n"]);
        recording.write(&text);
        return Some(point);
    }
}

/// Runs `work` if a recording is under way, and this thread is not making a record already: what a
/// record's values are taken from may be traced too.
#[inline]
fn unless_nested<T>(work: impl FnOnce(u64) -> Option<T>) -> Option<T> {
    struct Busy;
    impl Drop for Busy {
        fn drop(&mut self) {
            BUSY.set(false);
        }
    }
    let number = CURRENT.load(Ordering::Relaxed);
    if number == 0 || BUSY.replace(true) {
        return None;
    }
    let _busy = Busy;
    work(number)
}

/// Records values at a named place in a function.
#[inline]
pub fn point(closure: &str, place: &str, fill: Fill<'_>) {
    let name = |mark: &str| format!("{}(){mark}:::{}", function(closure), function(place));
    unless_nested(|number| write(number, &name, "point", None, fill));
}

/// A call that has been entered.
#[derive(Debug)]
pub struct Call {
    number: u64,
    nonce: u64,
    /// Empty once the call has returned.
    entry: String,
}

impl Call {
    /// Records an entry, if a recording is under way.
    #[inline]
    pub fn enter(closure: &str, fill: Fill<'_>) -> Option<Self> {
        unless_nested(|number| {
            let nonce = NEXT_NONCE.fetch_add(1, Ordering::Relaxed);
            let name = |mark: &str| format!("{}(){mark}:::ENTER", function(closure));
            Some(Self { number, nonce, entry: write(number, &name, "enter", Some(nonce), fill)? })
        })
    }

    /// Records the exit.
    pub fn exit(mut self, fill: Fill<'_>) {
        let function = self.entry.strip_suffix(":::ENTER").unwrap_or_default();
        let name =
            |mark: &str| format!("{function}:::EXIT{}", mark.strip_prefix('#').unwrap_or("1"));
        unless_nested(|_| write(self.number, &name, "subexit", Some(self.nonce), fill));
        self.entry.clear();
    }
}

impl Drop for Call {
    /// Tells the reader to stop waiting for a call that panicked.
    fn drop(&mut self) {
        if !self.entry.is_empty()
            && let Some(recording) = &mut *recording()
            && CURRENT.load(Ordering::Relaxed) == self.number
        {
            recording.write(&format!("# unwound {} {}\n\n", self.nonce, self.entry));
        }
    }
}
