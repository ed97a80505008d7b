//! The kernel interface: the filter, its notifications, and the memory of a suspended thread.
#![expect(unsafe_code, reason = "rustix has no seccomp bindings, and libseccomp would add a C library to the build")]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::LazyLock;
use std::{fs, io, mem, thread};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};

use super::syscalls::{SYSCALLS, Signature, WRITE_FLAGS};

/// `AUDIT_ARCH_AARCH64` or `AUDIT_ARCH_X86_64`.
const AUDIT_ARCH: u32 = if cfg!(target_arch = "aarch64") { 0xC000_00B7 } else { 0xC000_003E };
const SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP: libc::c_ulong = 1;

/// Receives the notifications of one filter. If it is closed, the filtered system calls fail with `ENOSYS`.
pub(crate) struct Listener(OwnedFd);

/// A system call of a traced thread.
#[derive(Clone, Copy)]
pub(super) struct Call {
    id: u64,
    pub thread_id: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

/// Returns `true` if this system can report which files a command writes.
///
/// That needs Linux 5.19, access to the memory of child processes, and no other seccomp listener above the daemon.
pub fn can_trace() -> bool {
    static IS_SUPPORTED: LazyLock<bool> = LazyLock::new(|| {
        let install_filter = || Listener::install(true).is_ok();
        let ptrace_scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        !matches!(ptrace_scope.trim(), "2" | "3")
            && read_memory(std::process::id(), c"".as_ptr() as u64, &mut [0]).is_ok()
            && fs::exists("/proc/self/cwd").unwrap_or(false)
            && thread::spawn(install_filter).join().unwrap_or(false)
    });
    *IS_SUPPORTED
}

impl Listener {
    /// Filters the calling thread and every process that it starts, permanently. The thread needs `no_new_privs` or
    /// `CAP_SYS_ADMIN`, and must not change a file afterwards unless another thread answers the notification.
    pub fn install(set_no_new_privs: bool) -> io::Result<Self> {
        if set_no_new_privs {
            // SAFETY: this option takes only integers.
            check_result(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64) }.into())?;
        }
        let mut instructions = build_filter();
        let program = libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
        // With WAIT_KILLABLE_RECV, a signal does not make a call fail with EINTR while its pre-image is being stored.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: `program` and `instructions` outlive the call, which only reads them.
        let descriptor = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) };
        let descriptor = check_result(descriptor)? as i32;
        // Lets Linux 6.6 switch directly between the two threads. An older kernel rejects it and is only slower.
        // SAFETY: this request takes its argument by value.
        unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP) };
        // SAFETY: the kernel has just created `descriptor`, and nothing else owns it.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(descriptor) }))
    }

    /// Waits for the next call. Returns `None` once no process uses the filter.
    pub(super) fn receive_call(&self) -> io::Result<Option<Call>> {
        loop {
            let mut descriptor = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: the array has the one element that is stated.
            match check_result(unsafe { libc::poll(&mut descriptor, 1, -1) }.into()) {
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ if descriptor.revents & libc::POLLHUP != 0 => return Ok(None),
                _ if descriptor.revents & libc::POLLIN == 0 => continue,
                _ => {}
            }
            // SAFETY: the structure consists of integers, and the kernel requires it to be zeroed.
            let mut notification: libc::seccomp_notif = unsafe { mem::zeroed() };
            // SAFETY: this request writes one `seccomp_notif`.
            let result = unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notification) };
            match check_result(result.into()) {
                Ok(_) => {
                    let libc::seccomp_notif { id, pid, data, .. } = notification;
                    return Ok(Some(Call { id, thread_id: pid, number: data.nr.into(), arguments: data.args }));
                }
                // A signal interrupted the calling thread, or this one, after `poll` returned.
                Err(error) if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {}
                Err(error) => return Err(error),
            }
        }
    }

    pub(super) fn continue_call(&self, call: &Call) {
        self.send_response(call, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    pub(super) fn fail_call(&self, call: &Call) {
        self.send_response(call, -libc::EIO, 0);
    }

    fn send_response(&self, call: &Call, error: i32, flags: u32) {
        let mut response = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`.
        let mut send = || unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
        // The only other error is ENOENT: the calling thread was killed.
        while check_result(send().into()).is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {}
    }
}

/// Copies from `address` in the memory of `thread_id`. Returns the byte count, which ends at the first unmapped page.
pub(super) fn read_memory(thread_id: u32, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: std::ptr::without_provenance_mut(address as usize), iov_len: buffer.len() };
    // SAFETY: `local` describes `buffer`, and the kernel validates `remote`.
    let byte_count = unsafe { libc::process_vm_readv(thread_id as libc::pid_t, &local, 1, &remote, 1, 0) };
    Ok(check_result(byte_count as i64)? as usize)
}

fn check_result(result: i64) -> io::Result<i64> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Builds a classic BPF program that reports `SYSCALLS`, except an `open` without write flags, and allows all others.
fn build_filter() -> Vec<sock_filter> {
    let encode = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| encode(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let allow = encode(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0);
    let notify = encode(BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0, 0);
    let mut program = vec![
        load(mem::offset_of!(seccomp_data, arch)),
        encode(BPF_JMP | BPF_JEQ, AUDIT_ARCH, 1, 0),
        allow,
        load(mem::offset_of!(seccomp_data, nr)),
    ];
    for (number, signature) in SYSCALLS {
        let body = match signature {
            // Both architectures are little-endian, so the low half of an argument comes first.
            Signature::Open { flags, .. } => vec![
                load(mem::offset_of!(seccomp_data, args) + flags * size_of::<u64>()),
                encode(BPF_JMP | BPF_JSET, WRITE_FLAGS as u32, 0, 1),
                notify,
                allow,
            ],
            _ => vec![notify],
        };
        program.push(encode(BPF_JMP | BPF_JEQ, *number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(allow);
    program
}
