//! The errors with which the shop refuses a request, or fails.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::error::Category;
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Failure {
    BadAddress,
    BadJson,
    CutOffJson,
    WrongShape,
    BodyTooLarge,
    NoVisitor,
    NoSuchPage,
    NoSuchProduct,
    NoSuchOrder,
    NotInCart,
    NoItems,
    BadQuantity,
    BadEmail,
    BadCoupon,
    OutOfStock,
    CartIsEmpty,
    ShopIsFull,
    // Only a defect leads to these.
    SplitCharacter,
    MissingLine,
    NegativeStock,
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            Category::Eof => Self::CutOffJson,
            Category::Data => Self::WrongShape,
            Category::Syntax | Category::Io => Self::BadJson,
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        use Failure::*;
        let status = match self {
            BadAddress | BadJson | CutOffJson | WrongShape => StatusCode::BAD_REQUEST,
            BodyTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            NoVisitor => StatusCode::UNAUTHORIZED,
            NoSuchPage | NoSuchProduct | NoSuchOrder | NotInCart => StatusCode::NOT_FOUND,
            NoItems | BadQuantity | BadEmail | BadCoupon => StatusCode::UNPROCESSABLE_ENTITY,
            OutOfStock | CartIsEmpty => StatusCode::CONFLICT,
            ShopIsFull => StatusCode::SERVICE_UNAVAILABLE,
            SplitCharacter | MissingLine | NegativeStock => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(json!({ "error": self }))).into_response()
    }
}
