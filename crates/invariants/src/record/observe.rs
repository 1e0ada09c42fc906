//! The [`Observe`] trait, which turns Rust values into the variables of a record.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::{Display, Write};
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use crate::literal::{float_text, quoted};

/// A recursive type, such as a linked list, is followed this many fields deep.
const MAX_DEPTH: usize = 4;

/// A type whose values can be recorded. `#[derive(Observe)]` implements it for a struct, as those of
/// its fields that can be recorded, and for an enum, as the name of its variant.
///
/// Numbers of up to 64 bits, `bool`, `char` and strings are single variables. Slices, arrays, vectors
/// and sorted sets of those are lists. Of other collections only the length is recorded. `None` is a
/// variable without a value.
///
/// ```
/// use faultwise_invariants::record::{Observe, Record};
///
/// struct Span(std::ops::Range<usize>);
///
/// impl Observe for Span {
///     fn observe(span: Option<&Self>, record: &mut Record) {
///         record.add("start", span.map(|span| &span.0.start));
///         record.add("length", span.map(|span| span.0.len()).as_ref());
///     }
/// }
/// ```
pub trait Observe {
    /// Adds the parts of `value` to `record`. It must add the same parts whether or not there is a
    /// value.
    fn observe(value: Option<&Self>, record: &mut Record);

    /// Adds a collection of such values: as a list if they are single variables, or else by length.
    #[doc(hidden)]
    fn observe_all<'a>(items: Option<impl ExactSizeIterator<Item = &'a Self>>, record: &mut Record)
    where
        Self: 'a,
    {
        record.add("len()", items.map(|items| items.len()).as_ref());
    }
}

/// The variables of one sample, while it is being made.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The name of the value that is being added.
    name: String,
    /// The number of fields that enclose the value that is being added.
    depth: usize,
    /// Whether the next variables are parameters that were passed by value.
    pub(super) parameter: bool,
    /// The text of the record so far.
    pub(super) values: String,
    /// The text that declares the variables. It is collected only if this is `Some`, because each
    /// point is declared just once.
    pub(super) declarations: Option<String>,
    /// A hash of the variables' names and types.
    pub(super) shape: u64,
}

impl Record {
    /// Adds a variable, or within [`Observe::observe`] a field.
    pub fn add<T: Observe + ?Sized>(&mut self, name: &str, value: Option<&T>) {
        if self.depth < MAX_DEPTH {
            let outer = self.name.len();
            if self.depth > 0 {
                self.name.push('.');
            }
            escape_into(&mut self.name, name.trim_start_matches("r#"));
            self.depth += 1;
            T::observe(value, self);
            self.depth -= 1;
            self.name.truncate(outer);
        }
    }

    /// Writes one variable. `types` holds its type in the source and Daikon's representation type.
    fn variable(&mut self, suffix: &str, types: [&str; 2], value: Option<&dyn Fn(&mut String)>) {
        let name = &self.name;
        let [source, rep_type] = types;
        self.shape =
            foldhash::fast::FixedState::default().hash_one((self.shape, name, suffix, rep_type));
        if let Some(declarations) = &mut self.declarations {
            let (kind, brackets) = match suffix {
                "[..]" => (format!("array\n  enclosing-var {name}\n  array 1"), "[]"),
                _ if name == "return" => ("return".to_owned(), ""),
                _ => ("variable".to_owned(), ""),
            };
            let flags = if self.parameter && suffix.is_empty() { "  flags is_param\n" } else { "" };
            _ = write!(
                declarations,
                "variable {name}{suffix}\n  var-kind {kind}\n  dec-type {source}{brackets}\n  \
                 rep-type {rep_type}{brackets}\n{flags}"
            );
        }
        self.values.extend([name, suffix, "\n"]);
        match value {
            Some(write) => {
                write(&mut self.values);
                self.values += "\n1\n";
            }
            None => self.values += "nonsensical\n2\n",
        }
    }

    fn scalar(&mut self, types: [&str; 2], value: Option<impl Display>) {
        let write = value.map(|value| move |out: &mut String| _ = write!(out, "{value}"));
        self.variable("", types, write.as_ref().map(|write| write as _));
    }

    fn list(&mut self, types: [&str; 2], items: Option<impl Iterator<Item: Display>>) {
        // Daikon requires a variable for the list's address. It gets no value, since a move changes it.
        self.variable("", [&format!("{}[]", types[0]), "hashcode"], None);
        let text = items.map(|items| {
            items.fold(String::new(), |mut text, item| {
                _ = write!(text, "{item} ");
                text
            })
        });
        let write =
            text.map(|text| move |out: &mut String| out.extend(["[", text.trim_end(), "]"]));
        self.variable("[..]", types, write.as_ref().map(|write| write as _));
    }
}

/// Appends `name` with its spaces and backslashes escaped, as the format requires.
pub(super) fn escape_into(out: &mut String, name: &str) {
    for c in name.chars() {
        match c {
            '\\' => *out += r"\\",
            _ if c.is_whitespace() => *out += r"\_",
            _ => out.push(c),
        }
    }
}

/// Formats a float as the trace format spells it.
fn float(number: f64) -> String {
    if number.is_nan() { "NaN".to_owned() } else { float_text(number) }
}

macro_rules! single_variables {
    ($($($type:ty),+ => $source:literal, $rep_type:literal, $text:expr;)+) => {$($(
        impl Observe for $type {
            fn observe(value: Option<&Self>, record: &mut Record) {
                record.scalar([$source, $rep_type], value.map($text));
            }

            fn observe_all<'a>(items: Option<impl ExactSizeIterator<Item = &'a Self>>, record: &mut Record) {
                record.list([$source, $rep_type], items.map(|items| items.map($text)));
            }
        }
    )+)+};
}

single_variables! {
    i8, i16, i32, u8, u16, u32, isize, usize => "int", "int", |number| number;
    i64, u64 => "long", "int", |number| number;
    f32 => "float", "double", |&number| float(number.into());
    f64 => "double", "double", |&number| float(number);
    bool => "boolean", "boolean", |truth| truth;
    char => "char", "int", |&c| u32::from(c);
    str => "java.lang.String", "java.lang.String", quoted;
    String => "java.lang.String", "java.lang.String", |text| quoted(text);
}

macro_rules! pointers {
    ($($type:ty),+) => {$(
        impl<T: Observe + ?Sized> Observe for $type {
            fn observe(value: Option<&Self>, record: &mut Record) {
                T::observe(value.map(|value| &**value), record);
            }

            fn observe_all<'a>(items: Option<impl ExactSizeIterator<Item = &'a Self>>, record: &mut Record)
            where
                Self: 'a,
            {
                T::observe_all(items.map(|items| items.map(|item| &**item)), record);
            }
        }
    )+};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

macro_rules! lists {
    ($($type:ty $(where const $length:ident)?),+) => {$(
        impl<T: Observe $(, const $length: usize)?> Observe for $type {
            fn observe(value: Option<&Self>, record: &mut Record) {
                T::observe_all(value.map(|list| list.iter()), record);
            }
        }
    )+};
}

lists!([T], [T; N] where const N, Vec<T>, VecDeque<T>, BTreeSet<T>);

macro_rules! by_length {
    ($($type:ident<$($parameter:ident),+>),+) => {$(
        impl<$($parameter),+> Observe for $type<$($parameter),+> {
            fn observe(value: Option<&Self>, record: &mut Record) {
                record.add("len()", value.map(Self::len).as_ref());
            }
        }
    )+};
}

by_length!(HashMap<K, V, S>, HashSet<T, S>, BTreeMap<K, V>);

impl<T: Observe> Observe for Option<T> {
    fn observe(value: Option<&Self>, record: &mut Record) {
        record.add("is_some()", value.map(Self::is_some).as_ref());
        T::observe(value.and_then(Self::as_ref), record);
    }
}

impl<T: Observe, E> Observe for Result<T, E> {
    fn observe(value: Option<&Self>, record: &mut Record) {
        record.add("is_ok()", value.map(Self::is_ok).as_ref());
        T::observe(value.and_then(|result| result.as_ref().ok()), record);
    }
}

impl Observe for () {
    fn observe(_: Option<&Self>, _: &mut Record) {}
}

macro_rules! tuples {
    ($(($($index:tt: $type:ident),+))+) => {$(
        impl<$($type: Observe),+> Observe for ($($type,)+) {
            fn observe(value: Option<&Self>, record: &mut Record) {
                $(record.add(stringify!($index), value.map(|tuple| &tuple.$index));)+
            }
        }
    )+};
}

tuples!((0: A, 1: B) (0: A, 1: B, 2: C) (0: A, 1: B, 2: C, 3: D));
