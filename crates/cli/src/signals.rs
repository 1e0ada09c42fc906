//! Hearing Ctrl-C and its kin. Our children have process groups of their own, so it is for us to end them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::{consts, flag};

pub(crate) struct Interruptions {
    heard: Arc<AtomicBool>,
    fatal: Arc<AtomicBool>,
}

impl Interruptions {
    pub(crate) fn catch() -> io::Result<Self> {
        let (heard, fatal) = (Arc::default(), Arc::default());
        let catch = |signal| {
            flag::register_conditional_default(signal, Arc::clone(&fatal))?;
            flag::register(signal, Arc::clone(&heard)).map(drop)
        };
        consts::TERM_SIGNALS.iter().copied().try_for_each(catch)?;
        #[cfg(unix)]
        if !outlives_its_terminal() {
            catch(consts::SIGHUP)?;
        }
        Ok(Self { heard, fatal })
    }

    pub(crate) fn any(&self) -> bool {
        self.heard.load(Ordering::Relaxed)
    }

    /// Lets further signals end the process again, and says whether there was one.
    #[cfg_attr(not(unix), expect(dead_code, reason = "tests are run on Unix only"))]
    pub(crate) fn release(self) -> bool {
        self.fatal.store(true, Ordering::SeqCst);
        self.any()
    }
}

/// Whether we were started as `nohup` does it. Only Linux tells; elsewhere, having no terminal stands for it.
#[cfg(unix)]
fn outlives_its_terminal() -> bool {
    use io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or(!io::stdout().is_terminal() && !io::stderr().is_terminal(), |mask| {
        mask >> (consts::SIGHUP - 1) & 1 == 1
    })
}
