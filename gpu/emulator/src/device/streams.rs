//! Streams and events, and the host's waits for them.

use super::Device;
use super::remote::Command;
use crate::{Error, EventId, StreamId};

impl Device {
    /// A new stream.
    pub fn create_stream(&mut self) -> Result<StreamId, Error> {
        if self.is_remote() {
            return Ok(StreamId(self.relay_for_number(Command::CreateStream)? as usize));
        }
        self.check().map(|()| self.queue.create_stream(true))
    }

    /// A new stream that is not ordered with the default one.
    pub fn create_non_blocking_stream(&mut self) -> Result<StreamId, Error> {
        if self.is_remote() {
            return Ok(StreamId(self.relay_for_number(Command::CreateNonBlockingStream)? as usize));
        }
        self.check().map(|()| self.queue.create_stream(false))
    }

    /// A new event.
    pub fn create_event(&mut self) -> Result<EventId, Error> {
        if self.is_remote() {
            return Ok(EventId(self.relay_for_number(Command::CreateEvent)? as usize));
        }
        self.check().map(|()| self.queue.create_event())
    }

    /// Makes `event` stand for all that is queued on `stream` so far.
    pub fn record(&mut self, event: EventId, stream: StreamId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::Record(event, stream)).map(drop);
        }
        self.check()?;
        self.queries.forget(event);
        self.queue.record(event, stream)
    }

    /// Orders later work on `stream` after `event`.
    pub fn stream_waits(&mut self, stream: StreamId, event: EventId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::StreamWaits(stream, event)).map(drop);
        }
        self.check()?;
        self.queue.stream_waits(stream, event)
    }

    /// Runs all that is queued on `stream`, and what that depends on.
    pub fn wait_for_stream(&mut self, stream: StreamId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::WaitForStream(stream)).map(drop);
        }
        self.queue.host_waits_for_stream(stream)?;
        self.run_awaited()
    }

    /// Runs all that is queued.
    pub fn wait_for_all(&mut self) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::WaitForAll).map(drop);
        }
        self.queue.host_waits_for_all();
        self.run_awaited()
    }

    /// Runs all that `event` stands for.
    pub fn wait_for_event(&mut self, event: EventId) -> Result<(), Error> {
        if self.is_remote() {
            return self.relay(Command::WaitForEvent(event)).map(drop);
        }
        self.queue.host_waits_for_event(event)?;
        self.run_awaited()
    }
}
