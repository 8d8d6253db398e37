//! Compiles system call rules into one seccomp filter. One filter with an answer per rule costs a
//! fraction of the several that a filter per answer would.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, sock_filter,
};

#[derive(Clone, Copy)]
pub enum Answer {
    Allow,
    Fail(i32),
    /// Reports success and does nothing, so that a right program does not notice.
    Pretend,
    AskHelper,
}

/// A test on 32 bits of an argument: `(word & mask == value) == equal`.
#[derive(Clone, Copy)]
pub struct Test {
    offset: u32,
    mask: u32,
    value: u32,
    equal: bool,
}

/// The low half of an argument, which is all that the kernel reads of an `int`.
pub fn arg(index: u32) -> Test {
    Test { offset: 16 + 8 * index, mask: u32::MAX, value: 0, equal: true }
}

impl Test {
    pub fn high_half(self) -> Self {
        Self { offset: self.offset + 4, ..self }
    }

    pub fn masked(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    pub fn is(self, value: u32) -> Self {
        Self { value, equal: true, ..self }
    }

    pub fn is_not(self, value: u32) -> Self {
        Self { value, equal: false, ..self }
    }
}

/// The first rule whose call and tests all match decides. A call that matches none is allowed.
pub struct Rule {
    pub call: libc::c_long,
    pub tests: Vec<Test>,
    pub answer: Answer,
}

/// `AUDIT_ARCH_*` from `linux/audit.h`. Calls of any other ABI, 32-bit x86 among them, fail.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// x32 calls have this bit set, under the same architecture.
const X32: u32 = 0x4000_0000;

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

fn jump(comparison: u32, k: u32, if_true: usize, if_false: usize) -> sock_filter {
    let skip = |count: usize| u8::try_from(count).expect("one call's rules are short");
    sock_filter { code: (BPF_JMP | comparison) as u16, jt: skip(if_true), jf: skip(if_false), k }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn answer(answer: Answer) -> sock_filter {
    statement(
        BPF_RET,
        match answer {
            Answer::Allow => libc::SECCOMP_RET_ALLOW,
            Answer::Fail(errno) => libc::SECCOMP_RET_ERRNO | errno as u32,
            Answer::Pretend => libc::SECCOMP_RET_ERRNO,
            Answer::AskHelper => libc::SECCOMP_RET_USER_NOTIF,
        },
    )
}

/// Built backwards, so that each test knows how far it is to the end of its rule.
fn compile_rule(rule: &Rule) -> Vec<sock_filter> {
    let mut code = vec![answer(rule.answer)];
    for test in &rule.tests {
        let (if_equal, if_not) = if test.equal { (0, code.len()) } else { (code.len(), 0) };
        code.push(jump(BPF_JEQ, test.value, if_equal, if_not));
        if test.mask != u32::MAX {
            code.push(statement(BPF_ALU | BPF_AND, test.mask));
        }
        code.push(load(test.offset));
    }
    code.reverse();
    code
}

/// A binary search over the calls. The kernel runs the filter for every call number when it is
/// installed, so a flat list would make each start slow.
fn compile_search(calls: &[&[&Rule]]) -> Vec<sock_filter> {
    if calls.len() > 6 {
        let (low, high) = calls.split_at(calls.len() / 2);
        let low = compile_search(low);
        let to_high = statement(BPF_JMP | libc::BPF_JA, low.len() as u32);
        return [
            vec![jump(BPF_JGE, high[0][0].call as u32, 0, 1), to_high],
            low,
            compile_search(high),
        ]
        .concat();
    }
    let mut code = Vec::new();
    for rules in calls {
        let mut body: Vec<_> = rules.iter().flat_map(|rule| compile_rule(rule)).collect();
        if rules.iter().all(|rule| !rule.tests.is_empty()) {
            body.push(answer(Answer::Allow));
        }
        code.push(jump(BPF_JEQ, rules[0].call as u32, 0, body.len()));
        code.extend(body);
    }
    code.push(answer(Answer::Allow));
    code
}

/// Binds this process and all that it starts. With `listen`, returns where `AskHelper` calls go.
pub fn install(rules: &[Rule], listen: bool) -> io::Result<Option<OwnedFd>> {
    let architecture =
        ARCHITECTURE.ok_or(io::Error::other("only x86-64 and AArch64 have a filter"))?;
    let mut sorted: Vec<_> = rules.iter().collect();
    sorted.sort_by_key(|rule| rule.call);
    let calls: Vec<_> = sorted.chunk_by(|a, b| a.call == b.call).collect();
    let refuse = answer(Answer::Fail(libc::ENOSYS));
    let mut code = vec![load(4), jump(BPF_JEQ, architecture, 1, 0), refuse];
    code.extend([load(0), jump(BPF_JGE, X32, 0, 1), refuse]);
    code.extend(compile_search(&calls));
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_mut_ptr() };
    // Without SPEC_ALLOW, kernels before 5.16 slow every filtered program with a mitigation.
    let flags = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
        | if listen { libc::SECCOMP_FILTER_FLAG_NEW_LISTENER } else { 0 };
    rustix::thread::set_no_new_privs(true)?;
    // SAFETY: `program` points at `code`, which is live and which the kernel copies.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
    } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: with NEW_LISTENER the result is a new descriptor that nothing else owns.
        fd => Ok(listen.then(|| unsafe { OwnedFd::from_raw_fd(fd as i32) })),
    }
}
