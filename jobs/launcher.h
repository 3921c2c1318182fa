// The processes between a master and its jobs.
//
// The launcher is a small child of the master. For each run file that the master sends it, it forks
// a monitor, which outlives both. The monitor holds the file's lock, runs the command, and appends
// the result. So a run file is locked exactly while its command may start or is running.
#pragma once

#include <csignal>

namespace allot::jobs {

// Makes a monitor stop its command. The signal's value is the v1::Ended::Reason.
inline constexpr int kStopSignal = SIGUSR1;

// Sends `file` over the launcher's socket. Returns false if the launcher has exited.
bool SendRunFile(int socket, int file);

// Serves the socket at standard input until the master closes it.
void RunLauncher();

}  // namespace allot::jobs
