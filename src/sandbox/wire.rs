//! Messages between the grader and its helper, with the descriptors that go with them.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Access, Command, Level, Outcome};

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub level: Level,
    pub access: Access,
    pub temp_dir: OsString,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Copies the attached file into the next run's working folder, under this name.
    Place(OsString),
    /// Comes with standard input, output and error.
    Run(Command),
    /// Does all that a run does, short of starting a program.
    Rehearse,
    Stop,
    /// Asks for [`Reply::Idle`] once every thread of the run is asleep.
    ReportIdle,
    /// The run is past its wall limit by this much, unless it waited as long for a processor.
    Overdue(Duration),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ready,
    Idle,
    /// The path is the kept working folder's, unless its descriptor is attached.
    Done(Outcome, OsString),
    /// The sandbox itself failed, which travels apart from anything that a program did.
    Failed(String),
}

const CONTROL_SPACE: usize = rustix::cmsg_space!(ScmRights(3));

pub fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    fds: &[BorrowedFd],
) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = frame.len() as u32 - 4;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(fds));
    }
    let sent = retry_on_intr(|| {
        sendmsg(socket, &[IoSlice::new(&frame)], &mut control, SendFlags::empty())
    })?;
    socket.write_all(&frame[sent..])
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut header = [0; 4];
    let mut space = [MaybeUninit::uninit(); CONTROL_SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut header)], &mut control, RecvFlags::empty())
    })?;
    let mut fds = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            fds.extend(rights);
        }
    }
    for fd in &fds {
        fcntl_setfd(fd, FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut header[received.bytes..])?;
    let mut body = vec![0; u32::from_le_bytes(header) as usize];
    socket.read_exact(&mut body)?;
    Ok((postcard::from_bytes(&body).map_err(io::Error::other)?, fds))
}
