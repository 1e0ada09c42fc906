//! The cart's methods, and the defects that can be switched on in them.

/// The paper's five methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum CartMethod {
    Get,
    Add,
    Update,
    Remove,
    RemoveUnavailable,
}

impl CartMethod {
    /// Each method with its name, in the paper's order.
    pub const ALL: [(Self, &str); 5] = [
        (Self::Get, "get"),
        (Self::Add, "add"),
        (Self::Update, "update"),
        (Self::Remove, "remove"),
        (Self::RemoveUnavailable, "remove unavailable"),
    ];

    /// Returns the defects that a change to this method can introduce.
    pub fn defects(self) -> [Defect; 4] {
        use Defect::*;
        match self {
            Self::Get => [TotalIgnoresQuantity, CountsLines, NewestFirst, HidesUnavailable],
            Self::Add => [AddReplaces, AddsOnlyFirst, AddIgnoresStock, LongNoteCrashes],
            Self::Update => [UpdateAdds, ZeroStays, UpdateIgnoresStock, UpdateDropsNote],
            Self::Remove => {
                [RemovesFirstLine, RemovesOnePiece, LastLineCrashes, RemoveHidesAbsence]
            }
            Self::RemoveUnavailable => {
                [KeepsSecondSoldOut, DropsLastPiece, KeepsShortLine, EmptyCartCrashes]
            }
        }
    }
}

/// A bug in one [`CartMethod`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Defect {
    /// The total counts each product once.
    TotalIgnoresQuantity,
    /// The count is of lines, not of pieces.
    CountsLines,
    /// The lines are listed in reverse order.
    NewestFirst,
    /// A line that is sold out is not shown.
    HidesUnavailable,
    /// Adding a product again replaces its quantity.
    AddReplaces,
    /// Of several items, only the first is added.
    AddsOnlyFirst,
    /// More can be added than is in stock.
    AddIgnoresStock,
    /// A note is cut by bytes, which fails inside a character.
    LongNoteCrashes,
    /// A new quantity is added to the old one.
    UpdateAdds,
    /// A quantity of zero keeps its line.
    ZeroStays,
    /// A quantity can be raised beyond the stock.
    UpdateIgnoresStock,
    /// A new quantity erases the note.
    UpdateDropsNote,
    /// The first line is removed, whichever was named.
    RemovesFirstLine,
    /// One piece is removed, not the whole line.
    RemovesOnePiece,
    /// Removing the only line fails.
    LastLineCrashes,
    /// Removing what is not there succeeds.
    RemoveHidesAbsence,
    /// Only the first unavailable line is removed.
    KeepsSecondSoldOut,
    /// A line that needs exactly the whole stock is removed too.
    DropsLastPiece,
    /// A line stays if any of it is in stock.
    KeepsShortLine,
    /// Removing the unavailable lines of an empty cart fails.
    EmptyCartCrashes,
}
