//! The thread that hands work to the queue, in order. Some drivers hold a submission until the
//! one before it has run, and a call must not wait for that.

use std::sync::mpsc::{self, Sender, SyncSender};

use crate::ErrorKind;

/// A program this far ahead of its GPU waits for it.
const MAX_REQUESTS: usize = 4096;

pub(super) enum Request {
    Write(wgpu::Buffer, Vec<u32>),
    Submit(wgpu::CommandBuffer),
    /// Runs the callbacks of finished mappings.
    Poll,
    /// Answers once the GPU has run everything before it.
    Finish(Sender<()>),
}

pub(super) fn start(device: wgpu::Device, queue: wgpu::Queue) -> Result<SyncSender<Request>, ErrorKind> {
    let (requests, waiting) = mpsc::sync_channel(MAX_REQUESTS);
    let run = move || {
        for request in waiting {
            match request {
                Request::Write(buffer, words) => queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&words)),
                Request::Submit(commands) => _ = queue.submit([commands]),
                Request::Poll => _ = device.poll(wgpu::PollType::Poll),
                Request::Finish(done) => {
                    _ = device.poll(wgpu::PollType::wait_indefinitely()).map(|_| done.send(()))
                }
            }
        }
    };
    std::thread::Builder::new()
        .name("GPU submitter".to_owned())
        .spawn(run)
        .map_err(|error| ErrorKind::Device(error.to_string()))?;
    Ok(requests)
}
