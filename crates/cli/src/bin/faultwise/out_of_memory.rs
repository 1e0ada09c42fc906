//! Ending with an error status, instead of a crash, when the system refuses memory.
//!
//! Rust prints "memory allocation of N bytes failed" and aborts, and stable Rust has no hook for that.
//! So the allocator records that it failed, and the abort signal then exits with status 2.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::Status;

static ALLOCATION_FAILED: OnceLock<Arc<AtomicBool>> = OnceLock::new();

#[global_allocator]
static ALLOCATOR: RecordingAllocator = RecordingAllocator;

pub(crate) fn exit_instead_of_aborting() -> io::Result<()> {
    let failed = Arc::clone(ALLOCATION_FAILED.get_or_init(Arc::default));
    let abort = signal_hook::consts::SIGABRT;
    signal_hook::flag::register_conditional_shutdown(abort, Status::BadInput as i32, failed)?;
    Ok(())
}

/// The system's allocator, which also sets [`ALLOCATION_FAILED`].
struct RecordingAllocator;

#[inline]
fn record_failure(memory: *mut u8) -> *mut u8 {
    if memory.is_null()
        && let Some(failed) = ALLOCATION_FAILED.get()
    {
        failed.store(true, Ordering::SeqCst);
    }
    memory
}

#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: Every method passes its arguments to `System`, and returns its result unchanged.
unsafe impl GlobalAlloc for RecordingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller upholds the same contract.
        record_failure(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller upholds the same contract.
        record_failure(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: The caller upholds the same contract, and `memory` came from `System`.
        record_failure(unsafe { System.realloc(memory, layout, new_size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: The caller upholds the same contract, and `memory` came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}
