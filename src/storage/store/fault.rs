//! LMDB does not validate pages, so a corrupt one can crash the process with a signal. While the store is
//! open, a signal handler reports such a crash as a damaged store.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::folder::Store;

static IS_OPEN: AtomicBool = AtomicBool::new(false);
static MESSAGE: OnceLock<String> = OnceLock::new();
static ON_FAULT: OnceLock<OnFault> = OnceLock::new();

/// How the process exits after a fatal signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFault {
    Report,
    /// Silently and with exit 0, as a hook must.
    Silent,
}

/// Installs the signal handlers. They affect the whole process, so the library API must not call this.
pub fn catch_faults(on_fault: OnFault) {
    let _ = ON_FAULT.set(on_fault);
    #[cfg(unix)]
    signals::install();
}

/// While this exists, a fatal signal is blamed on the store.
pub(super) struct OpenStoreGuard;

impl OpenStoreGuard {
    pub fn new(store: &Store) -> Self {
        MESSAGE.get_or_init(|| {
            let error = store.damaged("one of its pages is corrupt or missing");
            format!("error: {}\n hint: {}\n", error.message(), error.hint().unwrap_or_default())
        });
        IS_OPEN.store(true, Ordering::SeqCst);
        Self
    }
}

impl Drop for OpenStoreGuard {
    fn drop(&mut self) {
        IS_OPEN.store(false, Ordering::SeqCst);
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod signals {
    use super::*;

    pub fn install() {
        let fatal =
            [libc::SIGBUS, libc::SIGSEGV, libc::SIGABRT].map(|signal| (signal, fault as extern "C" fn(_)));
        for (signal, handler) in fatal.into_iter().chain([(libc::SIGXFSZ, ignore as extern "C" fn(_))]) {
            // SAFETY: all zeroes is a valid `sigaction`, and both handlers are async-signal-safe.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_ONSTACK);
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }

    /// With SIGXFSZ ignored, a file size limit fails the write, as a full disk does.
    extern "C" fn ignore(_: libc::c_int) {}

    extern "C" fn fault(signal: libc::c_int) {
        let message = MESSAGE.get().filter(|_| IS_OPEN.load(Ordering::SeqCst));
        // SAFETY: these calls are async-signal-safe, and `message` is never changed or freed.
        unsafe {
            if ON_FAULT.get() == Some(&OnFault::Silent) {
                libc::_exit(0);
            }
            if let Some(message) = message {
                libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
                libc::_exit(1);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
