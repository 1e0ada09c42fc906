//! The functions that `#[trace]`, `#[derive(Observe)]` and `point!` expand to. They are not a public API.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::observe::escape_into;
use super::{CURRENT_ID, Observe, Record, recording};

/// A closure that adds the values at a point to a record.
type Fill<'a> = &'a dyn Fn(&mut Record);

/// A nonce is the number that pairs the exit of a call with its entry in the trace.
static NEXT_NONCE: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Whether this thread is making a record.
    static BUSY: Cell<bool> = const { Cell::new(false) };
}

/// Lets a macro record a value if its type implements [`Observe`], and skip it otherwise, by autoref
/// specialization: `(&Probe::for_value(x)).add(…)` resolves to [`Recorded`] if it can, and else to [`Skipped`].
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Probe<T> {
    pub fn for_value(_: Option<&T>) -> Self {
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

/// The escaped path of the function that contains a closure, from the closure's type name.
fn function_name(closure_type: &str) -> String {
    let mut name = String::new();
    escape_into(&mut name, &closure_type.replace("::{{closure}}", ""));
    name
}

/// Says whether the next variables are parameters whose changes the caller cannot see.
pub fn by_value(record: &mut Record, by_value: bool) {
    record.parameter = by_value;
}

/// Writes a record, after its declaration if that is new, and returns the name of its point. `name`
/// builds that name from a suffix such as `#2`, which tells apart the instances of a generic function.
fn write(
    recording_id: u64,
    name: &dyn Fn(&str) -> String,
    kind: &str,
    nonce: Option<u64>,
    fill: Fill<'_>,
) -> Option<String> {
    let base_name = name("");
    let mut record = Record::default();
    fill(&mut record);
    loop {
        let mut slot = recording();
        if CURRENT_ID.load(Ordering::Relaxed) != recording_id {
            return None;
        }
        let recording = slot.as_mut()?;
        let shapes = recording.declared.get(&base_name).map_or(&[][..], Vec::as_slice);
        let known = shapes.iter().position(|&shape| shape == record.shape);
        let point = match known.unwrap_or(shapes.len()) {
            0 => base_name.clone(),
            earlier => name(&format!("#{}", earlier + 1)),
        };
        let mut text = match (known, &record.declarations) {
            (Some(_), _) => String::with_capacity(point.len() + record.values.len() + 48),
            (None, Some(declarations)) => {
                recording.declared.entry(base_name).or_default().push(record.shape);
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
        if let Some(nonce) = nonce {
            text += &format!("this_invocation_nonce\n{nonce}\n");
        }
        text.extend([&record.values, "\n"]);
        recording.write(&text);
        return Some(point);
    }
}

/// Runs `work` if a recording is active. It does nothing while this thread is making another record,
/// since the expressions that are recorded may call traced functions themselves.
#[inline]
fn if_recording<T>(work: impl FnOnce(u64) -> Option<T>) -> Option<T> {
    struct Busy;
    impl Drop for Busy {
        fn drop(&mut self) {
            BUSY.set(false);
        }
    }
    let recording_id = CURRENT_ID.load(Ordering::Relaxed);
    if recording_id == 0 || BUSY.replace(true) {
        return None;
    }
    let _busy = Busy;
    work(recording_id)
}

/// Records values at a named place in a function.
#[inline]
pub fn point(closure_type: &str, place: &str, fill: Fill<'_>) {
    let name = |suffix: &str| {
        format!("{}(){suffix}:::{}", function_name(closure_type), function_name(place))
    };
    if_recording(|recording_id| write(recording_id, &name, "point", None, fill));
}

/// A call that has been entered.
#[derive(Debug)]
pub struct Call {
    recording_id: u64,
    nonce: u64,
    /// The name of the entry point, which is cleared once the call has returned.
    entry: String,
}

impl Call {
    /// Records an entry, if a recording is under way.
    #[inline]
    pub fn enter(closure_type: &str, fill: Fill<'_>) -> Option<Self> {
        if_recording(|recording_id| {
            let nonce = NEXT_NONCE.fetch_add(1, Ordering::Relaxed);
            let name = |suffix: &str| format!("{}(){suffix}:::ENTER", function_name(closure_type));
            Some(Self {
                recording_id,
                nonce,
                entry: write(recording_id, &name, "enter", Some(nonce), fill)?,
            })
        })
    }

    /// Records the exit.
    pub fn exit(mut self, fill: Fill<'_>) {
        let function = self.entry.strip_suffix(":::ENTER").unwrap_or_default();
        let name =
            |suffix: &str| format!("{function}:::EXIT{}", suffix.strip_prefix('#').unwrap_or("1"));
        if_recording(|_| write(self.recording_id, &name, "subexit", Some(self.nonce), fill));
        self.entry.clear();
    }
}

impl Drop for Call {
    /// Tells the reader to stop waiting for a call that panicked.
    fn drop(&mut self) {
        if !self.entry.is_empty()
            && let Some(recording) = &mut *recording()
            && CURRENT_ID.load(Ordering::Relaxed) == self.recording_id
        {
            recording.write(&format!("# unwound {} {}\n\n", self.nonce, self.entry));
        }
    }
}
