//! A `tribunal` that a test talks to while it runs, through pipes or a terminal.

use std::fs;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::child::Running;
use crate::test_dir::TestDir;

/// A command that is still running, and all that it has printed so far. Dropping it ends it.
pub struct Live {
    child: Running,
    keyboard: Option<fs::File>,
    printed: Arc<Mutex<Vec<u8>>>,
    /// How much of `printed` earlier waits have consumed.
    seen: usize,
}

impl Live {
    pub fn piped(dir: &TestDir, line: &str) -> Self {
        let [(theirs_in, keyboard), (screen, theirs_out)] =
            [(); 2].map(|()| std::io::pipe().unwrap());
        Self::start(
            dir,
            line,
            [theirs_in.into(), theirs_out.into(), keyboard.into(), screen.into()],
        )
    }

    pub fn at_a_terminal(dir: &TestDir, line: &str) -> Self {
        use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
        let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&ours).and_then(|()| unlockpt(&ours)).unwrap();

        let name = ptsname(&ours, Vec::new()).unwrap().into_string().unwrap();
        let mut options = fs::File::options();
        let theirs = OwnedFd::from(
            options.read(true).write(true).custom_flags(libc::O_NOCTTY).open(name).unwrap(),
        );
        Self::start(
            dir,
            line,
            [theirs.try_clone().unwrap(), theirs, ours.try_clone().unwrap(), ours],
        )
    }

    fn start(dir: &TestDir, line: &str, [stdin, stdout, keyboard, screen]: [OwnedFd; 4]) -> Self {
        let mut command = dir.command_under(&[], line);
        command.stdin(stdin).stderr(stdout.try_clone().unwrap()).stdout(stdout);
        let child = Running(command.env("NO_COLOR", "1").spawn().unwrap());

        let printed = Arc::new(Mutex::new(Vec::new()));
        let (mut screen, shared) = (fs::File::from(screen), printed.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = screen.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..count]);
            }
        });
        Self { child, keyboard: Some(keyboard.into()), printed, seen: 0 }
    }

    pub fn types(&mut self, text: &str) -> &mut Self {
        self.keyboard.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
        self
    }

    /// Waits until the words are printed, and returns what was printed since the previous wait.
    #[track_caller]
    pub fn until(&mut self, words: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let new = self.printed.lock().unwrap()[self.seen..].to_vec();
            if let Some(at) = memchr::memmem::find(&new, words.as_bytes()) {
                self.seen += at + words.len();
                return String::from_utf8_lossy(&new[..at]).into_owned();
            }
            assert!(
                Instant::now() < deadline,
                "`{words}` is not in:\n{}",
                String::from_utf8_lossy(&new)
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub fn interrupt(&mut self) -> Option<i32> {
        self.child.signal(Signal::INT);
        self.child.0.wait().unwrap().code()
    }

    /// Closes the command's input, if that is a pipe, and waits for it to exit.
    pub fn exit_code(&mut self) -> Option<i32> {
        self.keyboard = None;
        self.child.0.wait().unwrap().code()
    }
}
