//! Bindings of `warpsat::study`. A bad request throws a `Problem`.

use tsify::{Ts, Tsify};
use warpsat::study::{self, Graphs, Optimized, Problem, Request, RuleText, Trial};
use wasm_bindgen::prelude::*;

fn thrown(problem: Problem) -> JsValue {
    serde_wasm_bindgen::to_value(&problem).unwrap_or_else(Into::into)
}

fn failed(error: tsify::Error) -> JsValue {
    JsError::from(error).into()
}

fn request(request: &Ts<Request>) -> Result<Request, JsValue> {
    request.to_rust().map_err(failed)
}

/// Optimizes a kernel as `warpsat opt` does, and explains the result. Throws a `Problem`.
#[wasm_bindgen]
pub fn optimize(input: Ts<Request>) -> Result<Ts<Optimized>, JsValue> {
    study::optimize(&request(&input)?).map_err(thrown)?.into_ts().map_err(failed)
}

/// The input in the output's language, as `warpsat opt -O0` writes it. Throws a `Problem`.
#[wasm_bindgen]
pub fn unoptimized(input: Ts<Request>) -> Result<String, JsValue> {
    study::unoptimized(&request(&input)?).map_err(thrown)
}

/// The e-graph at each step and the control flow, of one function or else the first kernel. Throws a `Problem`.
#[wasm_bindgen]
pub fn graphs(input: Ts<Request>, name: Option<String>) -> Result<Ts<Graphs>, JsValue> {
    study::graphs(&request(&input)?, name.as_deref()).map_err(thrown)?.into_ts().map_err(failed)
}

/// Runs each kernel beside its optimized form, as `warpsat check` does. Throws a `Problem`.
#[wasm_bindgen]
pub fn check(input: Ts<Request>) -> Result<Vec<Ts<Trial>>, JsValue> {
    study::check(&request(&input)?).map_err(thrown)?.iter().map(|trial| trial.into_ts().map_err(failed)).collect()
}

/// The built-in rules.
#[wasm_bindgen]
pub fn rules() -> Result<Vec<Ts<RuleText>>, JsValue> {
    study::rules().iter().map(|rule| rule.into_ts().map_err(failed)).collect()
}

/// The text of a file, as the command reads it. Throws a `Problem` for bitcode and other binary files.
#[wasm_bindgen]
pub fn decode(bytes: &[u8], name: &str) -> Result<String, JsValue> {
    warpsat::decode(bytes, name).map(String::from).map_err(|error| thrown(error.into()))
}
