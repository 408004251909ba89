//! A wrong rule can lead the optimizer where it assumes that it never is. That is a verdict on the rule, not a crash.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic of `run` into its message. Panics anywhere else are still printed.
pub fn contain<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CONTAINED.get() {
                print(panic);
            }
        }));
    });
    let outer = IS_CONTAINED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    IS_CONTAINED.set(outer);
    result.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        format!("it has crashed ({})", message.unwrap_or("no reason given"))
    })
}

#[test]
fn a_panic_becomes_its_message() {
    assert_eq!(contain(|| 1), Ok(1));
    assert_eq!(contain::<()>(|| panic!("no operand")), Err("it has crashed (no operand)".into()));
}
