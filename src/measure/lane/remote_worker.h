#pragma once

namespace opsmith {

/// The worker's side of ask_remote_worker, on standard input and output. It stages the run in a folder of its own,
/// and ends the work once the sender is gone. Returns the exit status.
int serve_remotely();

}  // namespace opsmith
